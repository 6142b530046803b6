#pragma once

#include "audit/inventory/inventory.hpp"

namespace flagcost::inventory {

// The file system in which a program finds its libraries: some trees laid side by side, or this
// machine's if there are none.
class LibraryRoot {
public:
  explicit LibraryRoot(std::vector<std::shared_ptr<const FileTree>> trees)
      : _trees(std::move(trees)) {}

  // Packages are only a part of a system, and installing them runs ldconfig.
  bool is_of_packages() const { return !_trees.empty() && _trees.front()->is_package; }

  // The file that an absolute path leads to.
  std::optional<Member> file(const std::string& path) const;
  // Whether anything lies below this absolute path.
  bool has_folder(const std::string& path) const;
  // The words of a file that lists paths, without its comments.
  Strings words_in(const std::string& path) const;
  // The folders that /etc/ld.so.conf tells ldconfig to read.
  Strings configured_folders() const;

private:
  Strings files_matching(const fs::path& pattern) const;

  std::vector<std::shared_ptr<const FileTree>> _trees;
};

} // namespace flagcost::inventory
