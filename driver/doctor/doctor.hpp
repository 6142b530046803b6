#pragma once

#include "study/run_study.hpp"
#include "support/terminal.hpp"

// What a user wants to know before a study: what is built in, and what this machine can do.
namespace flagcost::doctor {

std::string list_catalogue(const recipe::Catalogue& catalogue, const TerminalStyle& style);

// Probes every variant of the catalogue.
std::string describe_support(const recipe::Catalogue& catalogue, const std::string& compiler,
                             const TerminalStyle& style);

// Measures a program against itself and against exactly 2% more work.
std::string calibrate(const std::string& compiler, study::RunOptions options,
                      const TerminalStyle& style, Progress& progress);

} // namespace flagcost::doctor
