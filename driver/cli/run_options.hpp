#pragma once

#include "cli/commands.hpp"
#include "cluster/on_slurm.hpp"

namespace flagcost::cli {

struct RunArguments {
  study::StudyRequest request;
  study::Project project;
  study::RunOptions options;
  Presentation presentation;
  std::optional<Shard> shard;
  bool on_slurm = false;
  bool is_slurm_job = false;
  std::optional<std::size_t> library_job; // the index of the variant, if this is such a job
  cluster::SlurmOptions slurm;
};

void add_run_options(CLI::App& command, RunArguments& arguments);

} // namespace flagcost::cli
