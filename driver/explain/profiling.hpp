#pragma once

#include "explain/attribution.hpp"
#include "explain/rebuild.hpp"

namespace flagcost::explain {

// Runs of the two builds in turn.
struct Profiles {
  std::vector<Profile> baseline;
  std::vector<Profile> variant; // as many
  bool counts_cycles = false;
  std::uint64_t lost = 0;
};

// For this long, and at least five rounds. Throws Error if a run fails.
Profiles take_profiles(Rebuilt& rebuilt, const MeasureSettings& settings, double seconds,
                       const fs::path& cache, Progress& progress);

// Whether the variant took longer by more than the noise.
bool is_slower(const Profiles& profiles);

// The ranking of functions, libraries and the kernel, whose shares add up to 1; and the summary.
void rank(const Profiles& profiles, Explanation& explanation);

} // namespace flagcost::explain
