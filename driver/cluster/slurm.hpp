#pragma once

#include "cluster/queue.hpp"

namespace flagcost::cluster {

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

} // namespace flagcost::cluster
