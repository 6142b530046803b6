#pragma once

#include "study/workload_stage.hpp"

namespace flagcost::study {

// Builds every workload that has its source under every supported variant, in each layout.
void build_all(std::vector<Prepared>& workloads, const std::vector<Column>& columns,
               const MeasureSettings& settings, const build::Builder& builder, unsigned jobs,
               Progress& progress);

} // namespace flagcost::study
