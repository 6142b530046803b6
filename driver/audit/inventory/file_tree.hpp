#pragma once

#include "audit/inventory/content.hpp"
#include "base/support/files.hpp"

#include <map>
#include <memory>

namespace flagcost::inventory {

// Where a file's bytes lie. A file that was unpacked is removed with the last copy of this.
using Stored = std::shared_ptr<const std::string>;

struct TreeEntry {
  Stored stored;    // null for a symbolic link, and for a foreign file that was not unpacked
  std::string link; // where a symbolic link leads
  Recognised kind;
  unsigned layer = 0; // the layer of an image that brought it, counted from the lowest
};

// The code, containers, symbolic links and metadata in a folder, package or image. A file's *place*
// is its path from the tree's root, without a leading slash. The empty place stands for the
// container itself, as it does for what a compressed file holds.
struct FileTree {
  std::string path; // of the folder or container, as reports show it
  std::string name; // the same without the input that it came from, and empty for that input
  bool is_folder = false;
  bool is_package = false;
  std::map<std::string, TreeEntry> entries; // by place

  std::string path_of(const std::string& place) const;
  std::string name_of(const std::string& place) const;

  // Follows symbolic links as if the tree were the root of the file system, so none leads outside.
  // Gives the place at the end, or nothing for a loop.
  std::optional<std::string> follow(const std::string& place) const;
  // The same, but only if the tree has a file there.
  std::optional<std::string> resolve(const std::string& place) const;
  // Whether it has a loader of its own, as an unpacked image does.
  bool is_root() const;

  // Removes what lies below the place, as far as layers under this one brought it.
  void remove_below(const std::string& place, unsigned layer);
};

// Turns a path from an archive into a place: /a/./b/ becomes a/b.
std::string place_of(std::string_view path);

} // namespace flagcost::inventory
