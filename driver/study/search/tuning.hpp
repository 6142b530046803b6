#pragma once

#include "results/compare/compare.hpp"
#include "study/steps/run_study.hpp"

// A tuning searches for flags that make a variant cheaper and leave its protection as it is. Each
// of its steps is an ordinary study.
namespace flagcost::study {

struct TuningRequest {
  std::string train;    // the script that the search runs; if it is empty, the workload's own
  bool exempts = false; // it also measures exemptions of single sites
  compare::Budget budget;
};

// Tunes the plan's last variant on its only workload, and stores the study that confirms the
// winner. The options' time limit is for all of it. Throws Error.
Results tune(Plan plan, const TuningRequest& request, const RunOptions& options,
             Progress& progress);

// Writes a shell script that builds the workload as flagcost builds it under this variant.
std::string steps_to_build(const Workload& workload, const Variant& variant,
                           const build::Toolchain& toolchain);

} // namespace flagcost::study
