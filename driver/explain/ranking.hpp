#pragma once

#include "explain/profiling.hpp"

namespace flagcost::explain {

// Whether the variant took longer than its baseline by more than the noise.
bool is_slower(const Profiles& profiles);

// Ranks functions, libraries and the kernel by their share of the added time, and sums that up.
void rank_functions(Explanation& explanation, const Profiles& profiles);

} // namespace flagcost::explain
