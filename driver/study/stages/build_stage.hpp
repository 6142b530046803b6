#pragma once

#include "build/builder.hpp"
#include "study/plan/plan.hpp"
#include "study/stages/source_stage.hpp"

namespace flagcost::study {

// A workload's builds by variant, with one for each layout.
using WorkloadBuilds = std::map<std::string, std::vector<build::Build>>;

// Builds every workload that has its source under every supported variant. `sources` and the result
// have one entry for each workload of the plan.
std::vector<WorkloadBuilds> build_all(const Plan& plan, const std::vector<WorkloadSources>& sources,
                                      const build::Builder& builder, unsigned jobs,
                                      Progress& progress);

} // namespace flagcost::study
