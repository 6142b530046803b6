#pragma once

#include "audit/inventory/inventory.hpp"

namespace flagcost::inventory {

// A file that cannot be read may be a binary, so it counts as code and the audit reports it.
TreeEntry entry_for_file(const fs::path& path);

// Links to folders are not followed. A link to a file counts as that file only if the folder does
// not have it already, and is no root of its own. Folders that cannot be read are added to
// `errors`.
FileTree read_folder(const std::string& path, std::vector<Unaudited>& errors);

} // namespace flagcost::inventory
