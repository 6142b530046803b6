#pragma once

#include "measure/methods/runner.hpp"
#include <algorithm>
#include <cmath>

namespace flagcost::measure {

struct TimeAccount {
  double seconds_used = 0;  // the part of this workload's time that choosing its methods took
  double seconds_after = 0; // the most that later workloads may take, for estimates of time left
  double seconds_allotted = HUGE_VAL; // this workload's share of the time of the whole study
  // Small effects need many rounds, and each variant makes a round longer. So the limit for a
  // workload grows to this much for each variant with a small effect, unless the user set it.
  double seconds_per_small_effect = 0;
  double seconds_for_suite = 0; // the limit grows to this too

  // Returns the time at which to stop. If only `useful_share` of the rounds met the state of the
  // core that the user asked for, the workload gets that much longer, up to `max_seconds`.
  double limit(double max_seconds, double useful_share) const {
    return useful_share > 0 ? std::min(max_seconds, seconds_allotted / useful_share) : max_seconds;
  }
};

struct MeasuringOutcome {
  double seconds_linking = 0;
  bool core_was_taken = false; // another process was often at work on the core
};

// A workload, or one part of a suite, with the variants to measure it under.
struct Subject {
  Runner* runner = nullptr;
  MethodsByVariant variants;
};

// Measures warmed-up variants in rounds beside their baselines. A variant leaves the rounds once
// all its rows are precise and agree with plain runs, and all stop at the time limit. The parts of
// a suite take turns, and share that limit, so the time goes to those that are not yet precise.
MeasuringOutcome measure_variants(const std::vector<Subject>& subjects, TimeAccount time,
                                  Progress& progress);

} // namespace flagcost::measure
