#pragma once

#include "measure/stats/plain_check.hpp"
#include "results/compare/table.hpp"

// What a variant costs beside the time of its rows.
namespace flagcost::compare {

// The rounds of each part that has any. Only a suite has more than one part.
using PartRounds = std::vector<stats::PairedRounds>;

// Returns the slowdown of the CPU time, if that clearly differs from the wall time's. For a suite,
// it is that of the worst such part.
std::optional<Slowdown> parting_cpu_slowdown(const Study& study, const Workload& workload,
                                             const PartRounds& parts);

// Returns the growth of the peak memory, if it can be told.
std::optional<Slowdown> memory_growth(const Study& study, const Workload& workload,
                                      const PartRounds& parts);

} // namespace flagcost::compare
