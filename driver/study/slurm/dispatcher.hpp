#pragma once

#include "base/support/progress.hpp"
#include "study/slurm/job_folder.hpp"
#include "study/slurm/queue.hpp"

namespace flagcost::slurm {

// Submits jobs, and submits them again after a failure, until each has a result or is given up.
class Dispatcher {
public:
  // The script's arguments are a type of node and a list of shards. Each task runs the shard at its
  // own index in that list.
  Dispatcher(Queue& queue, JobFolder& folder, const Study& study, fs::path script, Strings options,
             Progress& progress);

  // Looks at the queue once, and submits what is neither there nor finished. Returns whether any
  // job is still to come. Throws Error if Slurm cannot be reached or refuses.
  bool poll();
  // Polls until no job is to come. If Slurm's controller is down, it keeps trying for a while.
  void watch();

  // Returns the jobs that have no result, each with the reason.
  const std::map<Job, std::string>& given_up() const { return _given_up; }

private:
  void close_finished_jobs();
  std::map<Job, Task> latest_tasks() const;
  bool awaits_its_file(const Job& job, const Task& task);
  bool gets_another_try(const Job& job, const Task* task);
  void submit(const std::vector<Job>& jobs);

  Queue& _queue;
  JobFolder& _folder;
  const Study& _study;
  fs::path _script;
  Strings _options;
  Progress& _progress;
  std::vector<Job> _open; // the jobs that have no result yet
  std::map<Job, int> _tries;
  std::map<Job, Stopwatch> _since_completed;
  std::map<Job, std::string> _given_up;
};

} // namespace flagcost::slurm
