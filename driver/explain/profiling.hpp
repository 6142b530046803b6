#pragma once

#include "explain/attribution.hpp"

namespace flagcost::explain {

// Both profiles have one run for each round.
struct Profiles {
  Profile baseline;
  Profile variant;
  bool counts_cycles = false;
  std::uint64_t lost_samples = 0;
};

// Runs the two builds in turn under the sampler, for this long and for at least five rounds.
// Throws Error if a run fails.
Profiles take_profiles(const Workload& workload, BuildPair& builds, const MeasureSettings& settings,
                       double seconds, const fs::path& cache, Progress& progress);

} // namespace flagcost::explain
