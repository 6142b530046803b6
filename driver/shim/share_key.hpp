#pragma once

#include "shim/command_line.hpp"
#include "shim/shim_folder.hpp"

namespace flagcost::shim {

// These replace the build folder's name by a mark that no path or argument can hold, and back, so
// that text from builds in different folders can be compared and reused.
std::string hide_build_folder(std::string text, const Configuration& configuration);
std::string restore_build_folder(std::string text, const Configuration& configuration);

// A hash that is equal in two builds if the compiler would write the same assembly in both.
std::string compilation_key(const CommandLine& line, std::string_view preprocessed,
                            const Compiler& compiler, const Configuration& configuration);

// A hash of the assembler's flags, which tells apart the objects that are made from one assembly.
std::string assembler_key(const CommandLine& line);

} // namespace flagcost::shim
