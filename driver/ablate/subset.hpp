#pragma once

#include "report/table.hpp"
#include "study/run_study.hpp"

// The largest part of a set that a budget allows.
namespace flagcost::ablate {

// Takes the parts in order of priority, and keeps each with which every row is still expected to
// fit. `left_out` are not considered.
Strings propose_subset(const report::Table& table, double budget, const Strings& left_out);

// Unless the whole set fits, builds and measures proposals until one does, and adds them to the
// results and their file.
void confirm_subset(Results& results, const study::Request& request,
                    const study::RunOptions& options, double budget, Progress& progress);

} // namespace flagcost::ablate
