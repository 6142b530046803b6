#pragma once

#include "cluster/job_folder.hpp"
#include "cluster/slurm.hpp"
#include "support/progress.hpp"

namespace flagcost::cluster {

// Keeps every job either finished, in the queue, or given up.
class Dispatcher {
public:
  // The script takes a type and then shards, and runs the one at its task's index.
  Dispatcher(JobFolder& folder, const StudyRecord& study, fs::path script, Strings options,
             Progress& progress);

  // Looks at the queue once, and submits what is neither there nor finished. Returns whether any
  // job is still to come. Throws Error if Slurm cannot be reached or refuses.
  bool tend();
  // Until no job is to come. Rides out a controller that is down for a while.
  void watch();

  // Why a job has no result.
  const std::map<Job, std::string>& given_up() const { return _given_up; }

private:
  std::map<Job, slurm::Task> latest_tasks() const;
  bool awaits_its_file(const Job& job, const slurm::Task& task);
  bool gets_another_try(const Job& job, const slurm::Task* task);
  void submit(const std::vector<Job>& jobs);

  JobFolder& _folder;
  const StudyRecord& _study;
  fs::path _script;
  Strings _options;
  Progress& _progress;
  std::vector<Job> _open; // without a result
  std::size_t _total = 0;
  std::map<Job, int> _tries;
  std::map<Job, Stopwatch> _completed;
  std::map<Job, std::string> _given_up;
};

} // namespace flagcost::cluster
