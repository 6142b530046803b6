#pragma once

#include "run/context.hpp"
#include "run/executor.hpp"
#include "run/rehearsal.hpp"
#include "support/progress.hpp"

namespace flagcost::run {

// The executor that starts real processes. It owns the folder of the workload's input.
class ProcessExecutor : public Executor {
public:
  // `cpus` are the cores that may be used, with the preferred one last.
  ProcessExecutor(const Study& study, const Workload& workload, const BuildTrees& builds,
                  const std::vector<int>& cpus, const fs::path& cache, Progress& progress);

  // Runs the workload's input step, which may use this variant's build. Returns why it failed.
  std::optional<std::string> make_input(const std::string& baseline);
  const fs::path& input_folder() const { return _input.path(); }

  std::vector<Attempt> run(const std::vector<RunRequest>& requests, const Timer& timer) override;

private:
  const Context& context_for(const RunRequest& request) const;
  std::vector<Attempt> run_together(const std::vector<RunRequest>& requests,
                                    const Timer& timer) const;
  bool is_shared_by_variants(const fs::path& tree) const;

  fs::path _cache;
  bool _watches_files;
  TemporaryFolder _input;
  double _input_seconds;
  Context _common;
  std::map<std::string, std::vector<Context>> _contexts;
  OutputReader _reader;
  std::map<fs::path, StartingState> _states; // by tree
  Rehearsal _rehearsal;
};

} // namespace flagcost::run
