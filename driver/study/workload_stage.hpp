#pragma once

#include "build/build.hpp"
#include "store/result_file.hpp"
#include "study/plan.hpp"
#include "support/progress.hpp"

namespace flagcost::study {

// One workload on its way through a study.
struct Prepared {
  const recipe::Workload* recipe = nullptr;
  std::optional<source::Snapshot> source;
  std::map<std::string, source::Snapshot> ready_builds; // by variant; `source` sums them up
  std::string source_problem;
  std::map<std::string, std::vector<build::Build>> builds; // by variant, one per layout
};

// Warms up, audits and measures one workload's builds, and stores every outcome. `cpus` are those
// that it may use, the preferred one last.
void measure_workload(const Prepared& workload, const std::vector<Column>& columns,
                      const std::vector<int>& cpus, const fs::path& cache, ResultFile& file,
                      Progress& progress, double seconds_after);

} // namespace flagcost::study
