#pragma once

#include "base/model/results.hpp"

#include <span>

namespace flagcost::stats {

// Returns the state of a slice from three readings of the gauge: the last two before it, and the
// one after it. The earlier one counts because a hardware thread that has only just stopped still
// has its data in the caches.
CoreState state_of_slice(std::span<const CoreState, 3> readings, double seconds);

// Returns a run's value for one loop, overall and in each state of the core. `baseline` holds the
// slices of the baseline's run in the same round; for that run itself the two are the same.
//
// Slices differ in their work, so one is only ever compared with the baseline's slice of the same
// number. A variant's value is the baseline's, times the ratio of the cycles of such pairs.
Sample sample_of_slices(std::span<const Slice> own, std::span<const Slice> baseline,
                        const Metric& metric);

} // namespace flagcost::stats
