#pragma once

#include "support/files.hpp"

namespace flagcost {

// Where a workload's source comes from. Exactly one of the first four fields is set.
struct Source {
  fs::path path;        // a folder, archive or .dsc file
  std::string debian;   // the name of a source package
  std::string url;      // the address of an archive
  std::string git;      // a repository's address or absolute path
  std::string revision; // goes with `git`
  std::string sha256;   // goes with `path` or `url`: the hash of the file, or of a folder's tree
  fs::path recipe_file; // is left out of the source if it lies inside the source's folder
};

} // namespace flagcost
