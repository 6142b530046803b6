#include "audit/inventory/folder.hpp"

#include "base/support/interrupt.hpp"
#include "base/support/parallel.hpp"

#include <set>

namespace flagcost::inventory {
namespace {

void add_files(FileTree& tree, const Strings& places) {
  std::vector<TreeEntry> entries(places.size());
  parallel_for(places.size(), core_count(),
               [&](std::size_t i) { entries[i] = entry_for_file(tree.path_of(places[i])); });
  for (std::size_t i = 0; i < places.size(); ++i) {
    if (entries[i].kind.content != Content::other || is_metadata(places[i])) {
      tree.entries[places[i]] = std::move(entries[i]);
    }
  }
}

void add_files_behind_links(FileTree& tree) {
  const fs::path root = fs::canonical(tree.path);
  std::set<fs::path> seen;
  Strings places;
  for (const auto& [place, entry] : tree.entries) {
    std::error_code absent;
    if (entry.link.empty() || tree.resolve(place) || !fs::is_regular_file(root / place, absent)) {
      continue;
    }
    const fs::path target = fs::canonical(root / place, absent);
    if (!is_within(target, root) && seen.insert(target).second) {
      places.push_back(place);
    }
  }
  add_files(tree, places);
}

} // namespace

TreeEntry entry_for_file(const fs::path& path) {
  TreeEntry entry{.stored = std::make_shared<const std::string>(path)};
  try {
    // Opening a pipe could block.
    if (std::error_code absent; !fs::is_regular_file(path, absent)) {
      fail("is not a regular file");
    }
    Bytes file(path);
    entry.kind = examine(path.native(), file);
  } catch (const Error&) {
    entry.kind = {Content::code};
  }
  return entry;
}

FileTree read_folder(const std::string& path, std::vector<Unaudited>& errors) {
  FileTree tree{.path = path, .is_folder = true};
  // Files are examined in batches, so that the names of a large folder need little memory.
  constexpr std::size_t batch_size = 4096;
  Strings files;
  for (Strings folders{""}; !folders.empty();) {
    throw_if_interrupted();
    const std::string folder = folders.back();
    folders.pop_back();
    try {
      for (const auto& entry : fs::directory_iterator(tree.path_of(folder))) {
        const std::string place = folder / entry.path().filename();
        if (entry.is_symlink()) {
          tree.entries[place].link = fs::read_symlink(entry);
        } else if (entry.is_directory()) {
          folders.push_back(place);
        } else if (entry.is_regular_file()) {
          files.push_back(place);
        }
      }
    } catch (const fs::filesystem_error& error) {
      errors.push_back(
          {tree.path_of(folder), folder,
           fmt::format("cannot read {}: {}", tree.path_of(folder), error.code().message()),
           Unaudited::Kind::error});
    }
    if (files.size() >= batch_size || folders.empty()) {
      add_files(tree, std::exchange(files, {}));
    }
  }
  if (!tree.is_root()) {
    add_files_behind_links(tree);
  }
  return tree;
}

} // namespace flagcost::inventory
