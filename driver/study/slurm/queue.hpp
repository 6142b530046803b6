#pragma once

#include "base/support/files.hpp"
#include "base/support/text.hpp"

namespace flagcost::slurm {

// A job array: one script that is run once for each task.
struct Array {
  std::string name;    // is shared by all arrays of a study
  std::string comment; // tells this array from the others
  std::size_t tasks = 0;
  fs::path log_folder;
  Strings options;
  Strings script; // the script's path and its arguments
};

struct Task {
  std::string comment; // of its array
  std::size_t index = 0;
  std::string id;     // such as "12_3"
  std::string state;  // in Slurm's words, such as "PENDING"
  std::string reason; // why it is waiting

  bool has_ended() const {
    return contains(Strings{"BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED",
                            "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT"},
                    state);
  }
};

// A cluster's job queue. Each call throws Error if the queue cannot be reached or refuses.
class Queue {
public:
  virtual ~Queue() = default;

  // Returns how many tasks one array may have.
  virtual std::size_t largest_array() = 0;
  // Returns the array's id.
  virtual std::string submit(const Array& array) = 0;
  // Lists this user's tasks of that name. Those that have ended are forgotten after a few minutes.
  virtual std::vector<Task> tasks_named(const std::string& name) = 0;
  virtual void cancel(const std::string& name) = 0;
};

// The queue behind Slurm's commands. Its errors quote Slurm's own messages.
class Slurm : public Queue {
public:
  std::size_t largest_array() override;
  std::string submit(const Array& array) override;
  std::vector<Task> tasks_named(const std::string& name) override;
  void cancel(const std::string& name) override;
};

// Throws Error if these options of sbatch, or the environment, name another cluster.
void require_own_cluster(const Strings& options);

} // namespace flagcost::slurm
