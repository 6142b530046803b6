#pragma once

#include "support/files.hpp"

#include <functional>

namespace flagcost::source {

// Says which files and folders are no part of a source tree.
using Exclude = std::function<bool(const fs::path&)>;

// Covers names, contents, links and the executable bit.
std::string hash_tree(const fs::path& root, const Exclude& exclude = {});

// Makes a writable copy whose links lead where the original's do, or to their own copies. Times
// are kept, except that compiled files become old, so that make builds them again.
void copy_tree(const fs::path& root, const fs::path& copy, const Exclude& exclude = {});

} // namespace flagcost::source
