#pragma once

#include "support/process.hpp"

namespace flagcost::source {

constexpr double download_seconds = 900;

// Runs a program that fetches or unpacks, and returns its output. If it fails, throws an Error that
// says "cannot TASK" and the program's own reason. If it is missing, the Error names `package`.
std::string run_tool(const Command& command, std::string_view package, std::string_view task);

} // namespace flagcost::source
