#pragma once

#include "shim/command_line.hpp"
#include "shim/shim_folder.hpp"

namespace flagcost::shim {

struct Sharing {
  std::optional<Obstacle> obstacle;
  Invocation::Reuse reuse = Invocation::Reuse::none;
};

// Carries out a rewritten command, and reuses what other builds have left in the share folder. It
// gives the same object, dependency file and diagnostics as a direct run. If it returns an obstacle
// it has printed nothing, and the caller must run the command directly.
Sharing build_once(const CommandLine& line, const Compiler& compiler,
                   const Configuration& configuration);

} // namespace flagcost::shim
