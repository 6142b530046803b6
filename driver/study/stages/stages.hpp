#pragma once

// The three stages of a study, in their order.

#include "build/builder.hpp"
#include "build/cache.hpp"
#include "store/result_file.hpp"
#include "study/plan/plan.hpp"

namespace flagcost::study {

// The trees from which a workload is built. Only prebuilt variants have trees of their own.
struct WorkloadSources {
  std::map<std::string, source::Snapshot> by_variant;
  Provenance provenance;
  std::optional<std::string> failure;
};

// A source that cannot be had is a failure of this workload, and not of the study.
WorkloadSources obtain_sources(const Workload& workload, const std::vector<Variant>& variants,
                               const build::Cache& cache, Progress& progress);

// A workload's builds by variant, with one for each layout.
using WorkloadBuilds = std::map<std::string, std::vector<build::Build>>;

// Builds every workload that has its source under every supported variant. `sources` and the result
// have one entry for each workload of the plan.
std::vector<WorkloadBuilds> build_all(const Plan& plan, const std::vector<WorkloadSources>& sources,
                                      const build::Builder& builder, unsigned jobs,
                                      Progress& progress);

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
