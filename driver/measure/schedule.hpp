#pragma once

#include "measure/runs.hpp"
#include "support/progress.hpp"

namespace flagcost::measure {

// Measures warmed-up variants, baselines included, in rounds. A variant leaves the rounds once all
// its rows are precise; all stop at the time limit. `seconds_after` is the most that later
// workloads may take, for the estimate of the time left.
void measure_variants(Runs& runs, const recipe::Workload& workload, const Strings& variants,
                      Progress& progress, double seconds_after = 0);

} // namespace flagcost::measure
