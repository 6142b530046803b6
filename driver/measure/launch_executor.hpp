#pragma once

#include "measure/trial.hpp"

namespace flagcost::measure {

// Runs real builds.
class LaunchExecutor : public Executor {
public:
  using Sites = std::map<std::string, std::vector<Site>>; // by variant, one per layout

  LaunchExecutor(const recipe::Workload& workload, Sites sites);

  Attempt run_alone(const RunRequest& request) override;
  std::vector<Attempt> run_in_lockstep(const std::vector<RunRequest>& requests) override;

  // What a run and its server used. Set-up and verification do not count.
  struct Usage {
    std::vector<fs::path> opened; // of the watched files
    std::vector<fs::path> loaded; // from anywhere, if the workload is installed
  };
  void watch_next_run(std::vector<fs::path> files) { _watched = std::move(files); }
  const Usage& usage() const { return _usage; }

private:
  Sites _sites;
  OutputReader _reader;
  std::optional<std::vector<fs::path>> _watched;
  Usage _usage;
};

} // namespace flagcost::measure
