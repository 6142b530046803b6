#pragma once

#include "support/files.hpp"
#include "support/text.hpp"

namespace flagcost::binary {

// The names of a static archive's members, in their order. A thin archive gives the paths that it
// records. The list is empty for a file that is no archive, and ends where an archive is damaged.
Strings archive_members(const fs::path& path);

} // namespace flagcost::binary
