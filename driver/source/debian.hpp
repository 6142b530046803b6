#pragma once

#include "support/files.hpp"
#include "support/text.hpp"

namespace flagcost::source {

// Downloads a source package into `folder` and returns its .dsc file. apt checks the files against
// the archive's signed index. Needs no root and leaves the system's lists alone. Throws Error.
fs::path download_debian_source(const std::string& package, const fs::path& folder);

// Checks the files that a .dsc file lists, unpacks them and applies the distribution's patches.
// Throws Error.
void unpack_package(const fs::path& dsc_file, const fs::path& folder);

// Turns the `deb` entries of an apt sources file, in either format, into `deb-src` entries.
std::string with_source_entries(std::string_view sources);

// Returns the packages in the list that are not installed. On a system without dpkg it returns
// none.
Strings missing_packages(const Strings& packages);

} // namespace flagcost::source
