#pragma once

#include "source/source_cache.hpp"
#include "study/plan.hpp"
#include "study/workplace.hpp"

namespace flagcost::study {

struct RunOptions {
  MeasureSettings settings;
  std::string label;
  Strings command_line;
  fs::path result_file;
  bool resume = false;
  fs::path cache = default_cache();
  unsigned jobs = static_cast<unsigned>(usable_cpus().size());
  std::optional<int> cpu; // the core to measure on; default: the last
};

source::Snapshot copy_ready_build(const fs::path& folder, const Workplace& workplace);

// Only the first stage: brings the sources into the cache, and tells what would be run.
StudyRecord fetch_sources(const Plan& plan, const RunOptions& options, Progress& progress);

// Takes a plan through sources, builds, audit and measurement, into the result file.
Results run_study(const Plan& plan, const RunOptions& options, Progress& progress);

} // namespace flagcost::study
