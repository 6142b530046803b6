#pragma once

#include "support/files.hpp"

namespace flagcost::audit_report {

// Replaces each folder by the ELF files and archives below it. Throws Error if there are none.
std::vector<fs::path> expand_paths(const std::vector<fs::path>& paths);

} // namespace flagcost::audit_report
