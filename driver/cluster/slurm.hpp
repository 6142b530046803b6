#pragma once

#include "support/files.hpp"
#include "support/text.hpp"

// Slurm's commands. Each throws Error with Slurm's own words.
namespace flagcost::cluster::slurm {

// How many tasks one array may have.
std::size_t largest_array();

// Throws Error if these options of sbatch, or the environment, name another cluster.
void require_own_cluster(const Strings& options);

struct Array {
  std::string name;    // shared by all arrays of a study
  std::string comment; // tells this one from the others
  std::size_t tasks = 0;
  fs::path folder; // for the logs
  Strings options;
  Strings script; // with its arguments
};

// Returns the job's id.
std::string submit(const Array& array);

struct Task {
  std::string comment;
  std::size_t index = 0;
  std::string id; // "12_3"
  std::string state;
  std::string reason;

  bool has_ended() const;
};

// This user's tasks of that name. Slurm forgets those that have ended after a few minutes.
std::vector<Task> tasks_named(const std::string& name);

void cancel(const std::string& name);

} // namespace flagcost::cluster::slurm
