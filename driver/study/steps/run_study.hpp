#pragma once

#include "base/host/host.hpp"
#include "build/builder/cache.hpp"
#include "results/store/result_file.hpp"
#include "study/plan/plan.hpp"

namespace flagcost::study {

struct RunOptions {
  MeasureSettings settings;
  bool has_precision = false; // so a budget does not end the measuring sooner
  bool has_max_time = false;  // it is a firm limit for each workload, and replaces the study's own
  std::string label;
  std::string title;
  Strings command_line;
  fs::path result_file;
  bool resume = false;
  fs::path cache = build::default_cache();
  fs::path library_cache; // where rebuilt libraries are kept, if not in `cache`
  unsigned jobs = static_cast<unsigned>(usable_cpus().size());
  std::optional<int> cpu; // the core to measure on; by default the last
};

struct Fetched {
  Study study;             // as it would be run
  Strings found_libraries; // those that `--rebuild all` stands for, apart from named ones
};

// Does only the first step: brings the sources into the cache, with those of the libraries.
Fetched fetch_sources(Plan plan, const RunOptions& options, Progress& progress);

// Only builds the libraries that the plan names, under the variant with this index.
void build_libraries_of(Plan plan, std::size_t variant, const RunOptions& options,
                        Progress& progress);

// Takes a plan through all steps, and stores the outcome in the result file.
Results run_study(Plan plan, const RunOptions& options, Progress& progress);
// The same for a study that is one step of a larger task. It leaves no file, and no lines on the
// screen.
Results run_aside(const Plan& plan, RunOptions options);

// Opens a result file so that `study` can go on in it. Throws Error, with the differences, if new
// samples would not be comparable with the stored ones. A core that the user has chosen must be the
// one that the file names.
ResultFile resume_file(const fs::path& path, Study study, bool core_was_chosen);

} // namespace flagcost::study
