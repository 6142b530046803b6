#pragma once

#include "build/shim/command_line.hpp"
#include "build/shim/shim_folder.hpp"

namespace flagcost::shim {

// Adds the variant's flags and objects to the project's arguments. The command must not be
// a query.
Strings rewrite(const CommandLine& line, const Compiler& compiler,
                const Configuration& configuration);

} // namespace flagcost::shim
