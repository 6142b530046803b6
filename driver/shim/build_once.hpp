#pragma once

#include "shim/command_line.hpp"
#include "shim/configuration.hpp"

namespace flagcost::shim {

struct Sharing {
  Obstacle obstacle = Obstacle::none;
  Invocation::Reuse reuse = Invocation::Reuse::none;
};

// Carries out a rewritten command through the share folder, with the object, dependency file and
// diagnostics of a direct run. After an obstacle nothing is printed, and the command is still to be
// run.
Sharing build_once(const CommandLine& line, const Compiler& compiler,
                   const Configuration& configuration);

} // namespace flagcost::shim
