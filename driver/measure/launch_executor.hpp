#pragma once

#include "measure/executor.hpp"
#include "support/process.hpp"

#include <memory>

namespace flagcost::measure {

// Runs real builds, each time in a fresh scratch folder.
class LaunchExecutor : public Executor {
public:
  struct Setup {
    const recipe::Workload* workload = nullptr;
    std::map<std::string, std::vector<fs::path>> trees; // by variant, one per layout
    std::vector<int> cpus;
    double timeout_seconds = 0;
  };

  explicit LaunchExecutor(Setup setup);

  Attempt run_alone(const RunRequest& request) override;
  std::vector<Attempt> run_in_lockstep(const std::vector<RunRequest>& requests) override;

private:
  Command command_for(const RunRequest& request, const TemporaryFolder& scratch) const;
  Attempt judge(const Command& command, const Outcome& outcome, double seconds) const;

  Setup _setup;
  OutputReader _reader;
};

} // namespace flagcost::measure
