#pragma once

#include "cli/commands/commands.hpp"
#include "study/search/tuning.hpp"
#include "study/slurm/on_slurm.hpp"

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
  slurm::SlurmOptions slurm;
  bool installs_packages = false;
  bool tunes = false;
  study::TuningRequest tuning;
};

// Adds the options of a study on this machine, and those that spread it over several.
void add_study_options(CLI::App& command, RunArguments& arguments);
void add_machine_options(CLI::App& command, RunArguments& arguments);

// Runs the study or the tuning that the parsed options describe. `given` is the command line.
int run_and_present(RunArguments& arguments, const Strings& given);

} // namespace flagcost::cli
