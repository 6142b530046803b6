#pragma once

#include "audit/inventory/file_tree.hpp"

namespace flagcost::inventory {

// The package that has brought each file of code, by its place, as far as the tree has the records
// of dpkg or apk.
std::map<std::string, std::string> packages_in(const FileTree& tree);

} // namespace flagcost::inventory
