#pragma once

#include "study/steps/run_study.hpp"

namespace flagcost::slurm {

struct SlurmOptions {
  std::string partition;
  Strings constraints; // one per type of node
  std::string time_limit;
  Strings sbatch_options;
  bool detach = false;
};

// Runs a study as one exclusive job per workload and type of node. Returns the merged result files,
// one per type, or none with --detach. Ctrl-C cancels the jobs.
Strings run_on_slurm(const study::Plan& plan, const study::RunOptions& options,
                     const SlurmOptions& slurm, Progress& progress);

// Runs one of those jobs on its node. Builds and the result file stay on the node's own disk,
// and the finished file appears under its name in one step.
void run_as_job(const study::Plan& shard, study::RunOptions options, Progress& progress);

// Runs a job that only builds the libraries of the variant with this index, into the shared cache.
void run_as_library_job(const study::Plan& plan, std::size_t variant, study::RunOptions options,
                        Progress& progress);

} // namespace flagcost::slurm
