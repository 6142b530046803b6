#pragma once

#include "shim/command_line.hpp"
#include "shim/configuration.hpp"

namespace flagcost::shim {

// Replaces the build folder by a mark that no path or argument can hold, and back.
std::string hide_build_folder(std::string text, const Configuration& configuration);
std::string restore_build_folder(std::string text, const Configuration& configuration);

// Equal in two builds if the compiler, up to the assembler, does the same in both.
std::string compilation_key(const CommandLine& line, std::string_view preprocessed,
                            const Compiler& compiler, const Configuration& configuration);

// Tells apart the objects of one compilation.
std::string assembler_key(const CommandLine& line);

} // namespace flagcost::shim
