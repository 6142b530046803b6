#pragma once

#include "build/shim/command_line.hpp"
#include "build/shim/shim_folder.hpp"

namespace flagcost::shim {

// Whether the command makes code for another processor or system than the study's, such as BPF or
// WebAssembly. The variant's flags are not meant for it.
bool is_for_other_target(const CommandLine& line, const Compiler& compiler,
                         const Configuration& configuration);

// Adds the variant's flags and objects to the project's arguments. The command must not be
// a query.
Strings rewrite(const CommandLine& line, const Compiler& compiler,
                const Configuration& configuration);

} // namespace flagcost::shim
