#pragma once

#include "measure/run/executor.hpp"

namespace flagcost::measure {

// How a run is made to get less done by its clocks, as it would on a slower machine.
struct Slowing {
  int factor = 1;
  // It is paused for all but one part of the time. No wall clock, counter or alarm can hide that.
  bool by_pauses = true;
  bool by_cpu_clocks = true; // they run fast, if it reads them through a shared C library
};

// The timer that runs one command after the other in that way. It pauses every process that
// flagcost has started, so that it reaches a server too, and a command that leaves its process
// group.
run::Timer slowing_timer(const Slowing& slowing);

} // namespace flagcost::measure
