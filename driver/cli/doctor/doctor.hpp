#pragma once

#include "base/support/terminal.hpp"
#include "study/steps/run_study.hpp"

// Tells a user before a study what this machine and its compiler can do.
namespace flagcost::doctor {

// Tries every built-in variant, and lists which are supported and why the others are not.
std::string describe_support(const std::string& compiler, unsigned jobs,
                             const TerminalStyle& style);

// Measures a program against itself and against exactly 2% more work.
std::string calibrate(const std::string& compiler, study::RunOptions options,
                      const TerminalStyle& style, Progress& progress);

} // namespace flagcost::doctor
