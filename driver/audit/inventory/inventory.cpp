#include "audit/inventory/inventory.hpp"

#include "audit/inventory/folder.hpp"
#include "audit/inventory/images.hpp"
#include "audit/inventory/packages.hpp"
#include "base/support/parallel.hpp"
#include "base/support/terminal.hpp"

namespace flagcost::inventory {
namespace {

// A file that may be code or a container, or else an image.
struct Item {
  Member member;
  TreeEntry entry;
  std::vector<Layer> layers;
  bool is_named = false; // by the user
  std::shared_ptr<const Input> image;
};

// What one item turned out to hold.
struct Listing {
  std::vector<Member> members;
  std::vector<Unaudited> unaudited;
  std::vector<Unaudited> over_limit; // those of the unaudited inputs that went past a limit
  std::vector<Input> images;
};

// A container is taken out of the tree, so that it leaves the disk when it has been unpacked.
std::vector<Item> take_items(const std::shared_ptr<FileTree>& tree) {
  std::vector<Item> items;
  for (const ContainerImage& image : take_images(*tree)) {
    Member member = member_at(tree, image.place);
    if (!image.label.empty()) {
      member.path += "!" + image.label;
      member.name += (member.name.empty() ? "" : "!") + image.label;
    }
    items.push_back({.member = member,
                     .layers = image.layers,
                     .image = std::make_shared<Input>("", image.tag, image.digest)});
  }
  const auto packages = packages_in(*tree);
  items.reserve(items.size() + tree->entries.size());
  for (const auto& [place, entry] : tree->entries) {
    if (entry.kind.content != Content::other) {
      items.push_back({member_at(tree, place), entry});
      if (tree->is_package) {
        items.back().member.package = binary::file_name_of(tree->path);
      } else if (packages.contains(place)) {
        items.back().member.package = packages.at(place);
      }
    }
  }
  std::erase_if(tree->entries,
                [](const auto& entry) { return entry.second.kind.content > Content::code; });
  return items;
}

std::shared_ptr<FileTree> open_container(const Item& item, Unpacker& unpacker) {
  auto tree = std::make_shared<FileTree>(FileTree{item.member.path, item.member.name});
  if (item.layers.empty()) {
    unpacker.unpack(item.entry, *tree);
  }
  for (unsigned number = 0; const Layer& layer : item.layers) {
    if (++number; !layer.stored) {
      fail("is an image that lacks its layer {}; save it again", number);
    }
    try {
      unpacker.apply_layer(layer, number, *tree);
    } catch (const Error& error) {
      fail("is an image whose layer {} {}", number, error.what());
    }
  }
  return tree;
}

Unaudited unaudited_for(const Member& member, std::string_view problem, bool is_error) {
  if (is_error) {
    return {member.path, member.name, fmt::format("{} {}", member.path, problem),
            Unaudited::Kind::error};
  }
  return {member.path, member.name, fmt::format("it {}", problem)};
}

void list_item(Item item, Unpacker& unpacker, unsigned depth, Listing& listing) {
  Member& member = item.member;
  const Content content = item.entry.kind.content;
  if (content == Content::foreign) {
    listing.unaudited.push_back(
        unaudited_for(member, fmt::format("is {}", item.entry.kind.description), item.is_named));
    return;
  }
  if (item.layers.empty() && content <= Content::code) {
    member.stored = *item.entry.stored;
    member.is_stripped_code = item.entry.kind.is_stripped_code;
    member.name = member.name.empty() ? fs::path(member.path).filename().string() : member.name;
    listing.members.push_back(member);
    if (!item.entry.kind.appended_at) {
      return;
    }
    // A program with something appended is its carrier too.
    item.entry.kind.content = Content::carrier;
    item.is_named = false;
  }
  check_nesting(depth);
  if (!item.layers.empty()) {
    listing.images.push_back(*item.image);
  }
  std::vector<Item> inner;
  try {
    inner = take_items(open_container(item, unpacker));
  } catch (const Error& error) {
    const bool is_package_file = content == Content::package && !member.is_packed;
    const std::string_view subject =
        item.entry.kind.content == Content::carrier ? "has something appended that " : "";
    listing.unaudited.push_back(unaudited_for(member, fmt::format("{}{}", subject, error.what()),
                                              item.is_named || is_package_file));
  }
  item.entry = {};
  for (Item& part : inner) {
    part.is_named = item.is_named && part.member.path == member.path;
    part.member.package = part.member.package.empty() ? member.package : part.member.package;
    list_item(std::move(part), unpacker, depth + 1, listing);
  }
}

Listing list_within_limits(const Item& item, Scratch& scratch) {
  std::uint64_t bytes = 0;
  for (const Stored& file : item.layers.empty() ? std::vector{item.entry.stored}
                                                : transformed(item.layers, &Layer::stored)) {
    std::error_code absent;
    const std::uint64_t size = file ? fs::file_size(*file, absent) : 0;
    bytes += absent ? 0 : size;
  }
  Unpacker unpacker(scratch, bytes);
  Listing listing;
  try {
    list_item(item, unpacker, 0, listing);
  } catch (const LimitExceeded& error) {
    const std::vector refusal{unaudited_for(item.member, error.what(), true)};
    return {.unaudited = refusal, .over_limit = refusal};
  }
  return listing;
}

Listing list_path(const std::string& path, Scratch& scratch) {
  Listing all;
  std::vector<Item> items;
  if (std::error_code absent; fs::is_directory(path, absent)) {
    items = take_items(std::make_shared<FileTree>(read_folder(path, all.unaudited)));
    for (Item& item : items) {
      item.is_named = item.member.path == path; // the folder is an image
    }
  } else {
    items.push_back({.member = {{path}}, .entry = entry_for_file(path), .is_named = true});
  }
  all.members.reserve(items.size());
  parallel_in_order(
      items.size(), core_count(),
      [&](std::size_t index) { return list_within_limits(items[index], scratch); },
      [&](const Listing& part) {
        append(all.members, part.members);
        append(all.unaudited, part.unaudited);
        append(all.over_limit, part.over_limit);
        append(all.images, part.images);
      });
  return all;
}

// Debian names it app-dbgsym_1.0_amd64.deb, Ubuntu the same with .ddeb, and RPM
// app-debuginfo-1.0-1.x86_64.rpm.
Strings debug_packages_beside(const fs::path& package) {
  Strings found;
  if (package.extension() != ".deb" && package.extension() != ".rpm") {
    return found;
  }
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(fs::absolute(package).parent_path(), absent)) {
    const std::string stem = entry.path().stem();
    if (stem != package.stem() &&
        replace_all(replace_all(stem, "-dbgsym_", "_"), "-debuginfo-", "-") == package.stem()) {
      found.push_back(package.parent_path() / entry.path().filename());
    }
  }
  return found;
}

} // namespace

Unaudited refusal_of(const Member& member, const Error& error) {
  const std::string_view message = error.what();
  const std::string start = printable(member.path) + " ";
  if (member.is_packed && message.starts_with(start)) {
    return unaudited_for(member, message.substr(start.size()), false);
  }
  return {member.path, member.name, error.what(),
          member.is_packed ? Unaudited::Kind::skipped : Unaudited::Kind::error};
}

Inventory::Inventory(const Strings& paths, const Strings& debug_paths) {
  for (const std::string& path : debug_paths) {
    if (std::error_code absent; !fs::exists(path, absent)) {
      fail("--debug-dir {}: there is no such folder or package", printable(path));
    }
  }
  auto next = paths.begin();
  const auto take = [&](Listing listing) {
    const std::string& path = *next++;
    if (listing.members.empty() && listing.unaudited.empty()) {
      unaudited.push_back(unaudited_for({{path}}, "holds no ELF file or archive", true));
    }
    append(unaudited, listing.unaudited);
    if (listing.images.empty() && !find_by(listing.members, path, &Member::path)) {
      inputs.push_back({path});
    }
    for (const Input& image : listing.images) {
      inputs.push_back({path, image.tag, image.digest});
    }
    members.reserve(members.empty() ? listing.members.size() : 0);
    for (Member& member : listing.members) {
      const bool is_debug_file = !member.is_stripped_code && debug_files.offer(member);
      if (is_debug_file) {
        unaudited.push_back({member.path, member.name, "it is a debug file, which holds no code",
                             Unaudited::Kind::debug_file});
      }
      (is_debug_file ? _debug_members : members).push_back(std::move(member));
    }
    add_debug_files(without(debug_packages_beside(path), paths));
  };
  // Starting a thread pays only for many paths. Those of a folder have their own threads.
  constexpr std::size_t many_paths = 64;
  parallel_in_order(
      paths.size(), paths.size() < many_paths ? 1 : core_count(),
      [&](std::size_t index) { return list_path(paths[index], _scratch); }, take, many_paths);
  add_debug_files(debug_paths);
}

void Inventory::add_debug_files(const Strings& paths) {
  for (const std::string& path : paths) {
    const Listing listing = list_path(path, _scratch);
    for (const Member& member : listing.members) {
      debug_files.offer(member);
    }
    append(_debug_members, listing.members);
    // Verdicts must not depend on whether there was room for the debug files.
    append(unaudited, listing.over_limit);
  }
}

} // namespace flagcost::inventory
