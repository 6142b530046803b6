#pragma once

#include "support/files.hpp"

namespace flagcost::source {

// Throws Error.
void download_archive(const std::string& url, const fs::path& file);

// Unpacks a tar or zip archive into a new `folder`, and writes nowhere else. Returns the root of
// the tree, which is the archive's only folder if it has nothing beside it. Throws Error, in which
// the archive is called `name`. No other thread may create files meanwhile, because libarchive
// clears the process's umask for a moment in order to read it.
fs::path unpack_archive(const fs::path& file, const fs::path& folder, const std::string& name);

} // namespace flagcost::source
