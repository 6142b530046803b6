#pragma once

// The steps of a study, in their order. They call the stages in the lower folders, and only
// they store what those return.

#include "build/builder/builder.hpp"
#include "build/builder/cache.hpp"
#include "build/libraries/library_set.hpp"
#include "measure/methods/schedule.hpp"
#include "measure/verify/verifier.hpp"
#include "results/store/result_file.hpp"
#include "study/plan/plan.hpp"

#include <span>

namespace flagcost::study {

// A workload, with what the steps before measuring have made of it. The maps are by variant.
struct PreparedWorkload {
  const Workload& workload;
  std::map<std::string, source::Snapshot> sources; // they differ only if prebuilt
  std::optional<std::string> why_no_source;
  std::map<std::string, build::Build> builds;
  std::map<std::string, libraries::LibrarySet> library_sets; // has every variant

  build::BuildRequest request_for(const Plan& plan, const Variant& variant) const;
  // The builds in other trees, whose files a run of `own` must not use.
  std::vector<verify::OtherBuild> builds_beside(const Plan& plan, const build::Build& own) const;
  // Says why a variant has no build that can be used, if it has none.
  std::optional<Failure> why_unbuilt(const Plan& plan, const std::string& variant) const;
};

// Also sets the workload's provenance. A source that cannot be had is a failure of this workload,
// and not of the study.
PreparedWorkload obtain_sources(Workload& workload, const std::vector<Variant>& variants,
                                const build::Cache& cache, Progress& progress);

// Builds every workload that has its source under every supported variant.
void build_all(const Plan& plan, std::span<PreparedWorkload> workloads,
               const build::Builder& builder, unsigned jobs, Progress& progress);

// Runs the workload's tests in each build that has no verdict on them yet, and stores what breaks.
void test_workload(const Plan& plan, const PreparedWorkload& prepared,
                   const build::Builder& builder, ResultFile& file, Progress& progress);

// Warms up, verifies and measures one workload's builds, and stores each outcome as it comes.
// `cpus` are the cores that may be used, with the preferred one last.
void measure_workload(const Plan& plan, const PreparedWorkload& prepared,
                      const std::vector<int>& cpus, const build::BuilderSettings& building,
                      measure::TimeAccount time, ResultFile& file, Progress& progress);

} // namespace flagcost::study
