#pragma once

#include "binary/architecture.hpp"
#include "inventory/inventory.hpp"

namespace flagcost::inventory {

// The file system in which a program finds its libraries: some trees laid side by side, or this
// machine's if there are none.
class LibraryRoot {
public:
  explicit LibraryRoot(std::vector<std::shared_ptr<const FileTree>> trees);

  // The file that an absolute path leads to.
  std::optional<Member> file(const std::string& path) const;
  // The folders that are searched when a file's own paths have not helped.
  Strings system_folders(const binary::Architecture& architecture) const;
  // The libraries that /etc/ld.so.preload loads into every program.
  const Strings& preloaded() const { return _preloaded; }

private:
  Strings words_in(const std::string& path) const;
  Strings files_matching(const fs::path& pattern) const;

  std::vector<std::shared_ptr<const FileTree>> _trees;
  Strings _configured_folders;
  Strings _preloaded;
};

} // namespace flagcost::inventory
