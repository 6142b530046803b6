#pragma once

#include "base/support/files.hpp"

#include <functional>

namespace flagcost::source {

// Returns true for a file or folder that is to be left out of a source tree.
using Exclude = std::function<bool(const fs::path&)>;

// A SHA-256 of the tree's names, contents, links and executable bits.
std::string hash_tree(const fs::path& root, const Exclude& exclude = {});

// Makes a writable copy. A link within the tree leads to the copy of its target, and any other link
// keeps its target. Times are kept, except that compiled files become old, so that make builds them
// again.
void copy_tree(const fs::path& root, const fs::path& copy, const Exclude& exclude = {});

} // namespace flagcost::source
