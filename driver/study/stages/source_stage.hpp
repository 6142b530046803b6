#pragma once

#include "build/cache.hpp"
#include "model/study.hpp"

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

} // namespace flagcost::study
