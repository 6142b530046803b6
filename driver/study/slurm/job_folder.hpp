#pragma once

#include "base/model/results.hpp"
#include "base/support/file_lock.hpp"

namespace flagcost::slurm {

// One workload on one type of node.
struct Job {
  std::size_t type = 0;
  unsigned shard = 1;

  auto operator<=>(const Job&) const = default;
};

// The folder that the login node and the jobs share. It lies beside the result file, and holds the
// plan, what was submitted, the logs, and a result file for each finished job.
class JobFolder {
public:
  struct State {
    std::string name; // the name that all its jobs have in the queue
    Strings command_line;
    fs::path start_folder;
    Strings constraints;
    std::string study;                     // a document, as in a result file
    int format = 1;                        // the result format of that document
    std::vector<std::vector<Job>> batches; // indexed by an array's comment, then by task
    bool is_collected = false; // the result files have been written since the last submission
  };

  static fs::path path_for(const fs::path& result_file);
  // Returns nothing if the study was not submitted. Throws Error if the file is damaged.
  static std::optional<State> read_state(const fs::path& result_file);

  // Makes the folder. `first` is its state unless it has one. Throws Error if another flagcost
  // watches it.
  JobFolder(const fs::path& result_file, State first);

  void save() const;
  const fs::path& path() const { return _path; }
  fs::path result_of(const Job& job) const;

  // Makes a finished job due again. It will go on from the results that it has.
  void reopen(const Job& job);
  // Returns where the results of a reopened job wait, given where its next ones belong.
  static fs::path earlier_result(fs::path result) { return result.replace_extension("earlier"); }

  State state;

private:
  fs::path _path;
  std::optional<FileLock> _lock;
};

} // namespace flagcost::slurm
