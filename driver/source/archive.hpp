#pragma once

#include "support/files.hpp"

// All of these throw Error.
namespace flagcost::source {

void download_archive(const std::string& url, const fs::path& file);

// Unpacks a tar or zip archive into a new `folder`, and nowhere else. Returns the root of the tree:
// the archive's only folder if it has nothing beside it. `name` stands for it in messages.
fs::path unpack_archive(const fs::path& archive, const fs::path& folder, const std::string& name);

// Checks the files that a .dsc file lists, unpacks them and applies the distribution's patches.
void unpack_package(const fs::path& description, const fs::path& folder);

} // namespace flagcost::source
