#pragma once

#include "shim/command_line.hpp"
#include "shim/shim_folder.hpp"

// The rules that say whether a compilation can be shared between builds.
namespace flagcost::shim {

std::optional<Obstacle> obstacle_in_command(const CommandLine& line);
std::optional<Obstacle> obstacle_in_text(std::string_view preprocessed);

// Whether the compiler writes assembly text for another program to assemble. Only then does
// running the two steps apart give the same object.
bool uses_separate_assembler(const CommandLine& line, const Compiler& compiler);

} // namespace flagcost::shim
