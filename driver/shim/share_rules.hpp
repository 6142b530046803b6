#pragma once

#include "shim/command_line.hpp"
#include "shim/configuration.hpp"

// When a compilation can be shared.
namespace flagcost::shim {

Obstacle obstacle_in_command(const CommandLine& line);
Obstacle obstacle_in_text(std::string_view preprocessed);

// Whether a direct run goes through assembly text, so that the two halves can run apart.
bool uses_separate_assembler(const CommandLine& line, const Compiler& compiler);

} // namespace flagcost::shim
