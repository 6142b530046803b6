#include "inventory/folder.hpp"

#include "support/interrupt.hpp"

#include <set>

namespace flagcost::inventory {
namespace {

void add_file(FileTree& tree, const std::string& place) {
  TreeEntry entry = entry_for_file(tree.path_of(place));
  if (entry.kind.content != Content::other || is_metadata(place)) {
    tree.entries[place] = std::move(entry);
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
  for (const std::string& place : places) {
    add_file(tree, place);
  }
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
          add_file(tree, place);
        }
      }
    } catch (const fs::filesystem_error& error) {
      errors.push_back(
          {tree.path_of(folder), folder,
           fmt::format("cannot read {}: {}", tree.path_of(folder), error.code().message()),
           Unaudited::Kind::error});
    }
  }
  if (!tree.is_root()) {
    add_files_behind_links(tree);
  }
  return tree;
}

} // namespace flagcost::inventory
