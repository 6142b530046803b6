#pragma once

#include "store/result_file.hpp"
#include "study/stages/build_stage.hpp"

namespace flagcost::study {

struct BuiltWorkload {
  const Workload& workload;
  const WorkloadSources& sources;
  const WorkloadBuilds& builds;
};

// Warms up, verifies and measures one workload's builds, and stores each outcome as it comes.
// `cpus` are the cores that may be used, with the preferred one last. `seconds_after` is the most
// that later workloads may take.
void measure_workload(const Plan& plan, const BuiltWorkload& built, const std::vector<int>& cpus,
                      const fs::path& cache, double seconds_after, ResultFile& file,
                      Progress& progress);

} // namespace flagcost::study
