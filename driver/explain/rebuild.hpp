#pragma once

#include "build/cache.hpp"
#include "explain/subject.hpp"

namespace flagcost::explain {

// A stored workload under its baseline and one variant, built as they were measured but with line
// tables.
struct Rebuilt {
  // Throws Error if the source is gone or has changed, or if a build fails.
  Rebuilt(const Results& results, const Workload& stored, const Variant& measured,
          const fs::path& source, const build::Cache& cache, unsigned jobs, Progress& progress);

  const Workload& workload;
  Subject baseline;
  Subject variant;
  Strings notes;
};

} // namespace flagcost::explain
