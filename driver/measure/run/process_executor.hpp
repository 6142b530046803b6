#pragma once

#include "base/support/progress.hpp"
#include "build/builder/layouts.hpp"
#include "measure/run/context.hpp"
#include "measure/run/executor.hpp"
#include "measure/run/starting_state.hpp"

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

  std::vector<Attempt> run(const std::vector<RunRequest>& requests, const Timer& timer) override {
    return run_as(*_common.workload, _reader, requests, timer);
  }
  // The same for a part of the workload, which has a script and rows of its own.
  std::vector<Attempt> run_as(const Workload& part, const OutputReader& reader,
                              const std::vector<RunRequest>& requests, const Timer& timer);

  // Makes a watched run of a part in another build of the variant, with the same input.
  Attempt run_in(const fs::path& tree, const Study& study, const std::string& variant,
                 const Workload& part);

  // Variants with the same flags have one build, and so the same layouts.
  build::Layouts& layouts_of(const std::string& variant) {
    return _layouts.at(_contexts.at(variant).tree);
  }
  bool can_move(const std::string& variant) const override;
  void stop_moving(const std::string& variant) override { layouts_of(variant).clear(); }
  std::map<std::string, std::string> make_layouts(const Strings& variants, unsigned count) override;
  bool is_core_taken() const override;

private:
  Context context_for(const Workload& part, const RunRequest& request) const {
    return with_limits(_contexts.at(request.variant), part, request.is_plain);
  }
  Context with_limits(Context context, const Workload& part, bool is_plain) const;
  Attempt run_watched(const Context& context, const OutputReader& reader, const Timer& timer);
  std::vector<Attempt> run_together(const Workload& part, const OutputReader& reader,
                                    const std::vector<RunRequest>& requests, const Timer& timer);

  fs::path _cache;
  MeasureSettings _settings;
  TemporaryFolder _input;
  Context _common;
  std::map<std::string, Context> _contexts;
  OutputReader _reader;
  std::map<fs::path, build::Layouts> _layouts; // by tree
  std::map<fs::path, StartingState> _states;   // by tree
  std::set<fs::path> _written;                 // by the watched runs, outside flagcost's folders
  std::set<fs::path> _hosts; // the programs from elsewhere that loaded a build's code
  std::map<std::string, double> _first_seconds; // the wall time of each script's first good run
};

// Runs one part of a suite, in the builds and layouts that all parts share.
class PartExecutor : public Executor {
public:
  PartExecutor(ProcessExecutor& whole, const Workload& part)
      : _whole(whole), _part(part), _reader(part) {}

  std::vector<Attempt> run(const std::vector<RunRequest>& requests, const Timer& timer) override {
    return _whole.run_as(_part, _reader, requests, timer);
  }
  bool can_move(const std::string& variant) const override { return _whole.can_move(variant); }
  void stop_moving(const std::string& variant) override { _whole.stop_moving(variant); }
  std::map<std::string, std::string> make_layouts(const Strings& variants,
                                                  unsigned count) override {
    return _whole.make_layouts(variants, count);
  }
  bool is_core_taken() const override { return _whole.is_core_taken(); }

private:
  ProcessExecutor& _whole;
  const Workload& _part;
  OutputReader _reader;
};

} // namespace flagcost::run
