#pragma once

#include "shim/command_line.hpp"
#include "shim/configuration.hpp"

namespace flagcost::shim {

// The project's arguments with the variant's flags, objects and padding. Not for queries.
Strings rewrite(const CommandLine& line, const Compiler& compiler,
                const Configuration& configuration);

} // namespace flagcost::shim
