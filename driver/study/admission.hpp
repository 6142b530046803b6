#pragma once

#include "measure/launch_executor.hpp"
#include "measure/runs.hpp"
#include "study/workload_stage.hpp"

namespace flagcost::study {

// Stores the failures that are known before any run: no source, no support or no build.
void store_early_failures(const Prepared& workload, const std::vector<Column>& columns,
                          measure::Runs& runs);

// Warms up and audits the other builds. Returns the variants to measure: those that run, compute
// the right output, have their flags and differ from their baseline.
Strings admit(const Prepared& workload, const std::vector<Column>& columns,
              measure::LaunchExecutor& executor, measure::Runs& runs);

} // namespace flagcost::study
