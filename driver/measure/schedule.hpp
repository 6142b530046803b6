#pragma once

#include "measure/runner.hpp"

namespace flagcost::measure {

struct TimeAccount {
  double seconds_used = 0;  // the part of this workload's time that choosing its methods took
  double seconds_after = 0; // the most that later workloads may take, for estimates of time left
};

// Measures warmed-up variants in rounds beside their baselines. A variant leaves the rounds once
// all its rows are precise, and all stop at the time limit.
void measure_variants(Runner& runner, const MethodsByVariant& variants, TimeAccount time,
                      Progress& progress);

} // namespace flagcost::measure
