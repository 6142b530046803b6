#pragma once

// The timers of the measuring methods. Both let the runs that they are given take turns on one
// core, and read the gauge between the turns. A single run is only interrupted.

#include "measure/methods/gauge.hpp"
#include "measure/run/executor.hpp"

namespace flagcost::measure {

struct SliceTurns {
  CoreState awaited = CoreState::mixed; // turns wait a while for this state
  double wait_seconds = 0;              // the seconds for which they may wait in all
  std::uint64_t seed = 0;
  bool serves_other_state = false; // some turns are for the state that is not awaited
};

// For a sliced workload. Its programs hand the core over by themselves.
run::Timer slice_timer(const Workload& workload, Gauge& gauge, SliceTurns turns);

struct TimedTurns {
  // Whether the runs may be paused. Their time is then CPU time, and not wall time.
  bool may_pause = false;
  CoreState awaited = CoreState::mixed; // as above, if they may be paused
  double wait_seconds = 0;              // the seconds for which they may wait in all
  double work_seconds = 0;              // for which they are expected to work
  bool stops_clock = false;             // the programs' wall clocks stand still in pauses
  bool pauses_every_turn = false;       // even if there is only one run
};

// For any other workload. Signals pause its programs.
run::Timer signal_timer(Gauge& gauge, TimedTurns turns);

} // namespace flagcost::measure
