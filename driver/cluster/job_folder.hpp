#pragma once

#include "store/results.hpp"
#include "support/file_lock.hpp"

namespace flagcost::cluster {

// One workload on one type of node.
struct Job {
  std::size_t type = 0;
  unsigned shard = 1;

  auto operator<=>(const Job&) const = default;
};

// What the login node and the jobs share, beside the result file: the plan, what was submitted, the
// logs, and a result file for each finished job.
class JobFolder {
public:
  struct State {
    std::string name; // of all its jobs
    Strings command_line;
    fs::path start_folder;
    Strings constraints;
    std::string study;                     // as a document, with the sources' hashes
    std::vector<std::vector<Job>> batches; // by an array's comment, then by a task's index
  };

  static fs::path path_for(const fs::path& result_file);
  // None if the study was not submitted. Throws Error if the file is damaged.
  static std::optional<State> read_state(const fs::path& result_file);

  // Makes the folder. Throws Error if another flagcost watches it.
  JobFolder(const fs::path& result_file, State first);

  void save() const;
  const fs::path& path() const { return _path; }
  fs::path result_of(const Job& job) const;

  State state;

private:
  fs::path _path;
  std::optional<FileLock> _lock;
};

} // namespace flagcost::cluster
