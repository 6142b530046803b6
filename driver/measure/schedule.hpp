#pragma once

#include "measure/runner.hpp"
#include <cmath>

namespace flagcost::measure {

struct TimeAccount {
  double seconds_used = 0;  // the part of this workload's time that choosing its methods took
  double seconds_after = 0; // the most that later workloads may take, for estimates of time left
  // This workload's share of the time of the whole study. It may go on beyond that, up to the limit
  // for a workload, only while it has seen too little of the state of the core that is asked for.
  double seconds_allotted = HUGE_VAL;
};

// Measures warmed-up variants in rounds beside their baselines. A variant leaves the rounds once
// all its rows are precise, and all stop at the time limit.
void measure_variants(Runner& runner, const MethodsByVariant& variants, TimeAccount time,
                      Progress& progress);

} // namespace flagcost::measure
