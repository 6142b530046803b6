#pragma once

#include "measure/runs.hpp"
#include "support/progress.hpp"

namespace flagcost::measure {

// Why lockstep would give wrong numbers for this workload whatever its runs look like, or empty.
std::string lockstep_obstacle(const recipe::Workload& workload);

// Settles and stores the method of each warmed-up variant that has none yet. `variants` have one
// baseline, which is not among them.
void choose_methods(Runs& runs, const recipe::Workload& workload, const Strings& variants,
                    Progress& progress);

} // namespace flagcost::measure
