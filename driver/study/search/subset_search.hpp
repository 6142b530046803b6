#pragma once

#include "results/compare/table.hpp"
#include "study/steps/run_study.hpp"

namespace flagcost::study {

// Looks for the largest subset of a measured ablation that fits the budget, unless the whole set
// does. Each proposal is built and measured, and is added to the results and to their file.
void search_subset(Results& results, StudyRequest request, const RunOptions& options,
                   const compare::Budget& budget, Progress& progress);

} // namespace flagcost::study
