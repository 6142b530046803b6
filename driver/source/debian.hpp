#pragma once

#include "support/files.hpp"
#include "support/text.hpp"

namespace flagcost::source {

// Downloads a source package into `folder` and returns its .dsc file. apt checks the files against
// the archive's signed index. Needs no root and leaves the system's lists alone. Throws Error.
fs::path download_debian_source(const std::string& package, const fs::path& folder);

// An apt sources file, in either format, with its `deb` entries turned into `deb-src` ones.
std::string with_source_entries(std::string_view sources);

// Those of the packages that are not installed. Empty where there is no dpkg.
Strings missing_packages(const Strings& packages);

} // namespace flagcost::source
