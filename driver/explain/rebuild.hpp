#pragma once

#include "explain/subject.hpp"
#include "study/workload_stage.hpp"
#include "study/workplace.hpp"

namespace flagcost::explain {

// A stored workload under its baseline and one variant, built as they were measured but with line
// tables. It cannot move, as `prepared` points into it.
struct Rebuilt {
  // Throws Error if the source is gone or has changed, or if a build fails.
  Rebuilt(const Results& results, const WorkloadRecord& workload, const VariantRecord& measured,
          const fs::path& source, const study::Workplace& workplace, unsigned jobs,
          Progress& progress);
  Rebuilt(const Rebuilt&) = delete;
  Rebuilt& operator=(const Rebuilt&) = delete;
  ~Rebuilt() = default;

  recipe::Workload recipe;
  study::Prepared prepared;
  std::vector<study::Column> columns;
  Subject baseline;
  Subject variant;
  Strings notes;
};

} // namespace flagcost::explain
