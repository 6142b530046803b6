#pragma once

#include "support/process.hpp"

namespace flagcost::source {

constexpr double download_seconds = 900;

// Runs a program that fetches or unpacks, and returns its output. Throws Error with `task`, as in
// "cannot TASK", and the program's own reason or the package that has the program.
std::string run_tool(const Command& command, std::string_view package, std::string_view task);

} // namespace flagcost::source
