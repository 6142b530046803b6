#include "run/process_executor.hpp"

#include "host/host.hpp"
#include "run/trial.hpp"

#include <deque>

namespace flagcost::run {

std::vector<TimedOutcome> time_by_wall_clock(const std::vector<ReadyRun>& runs) {
  return transformed(runs, [](const ReadyRun& run) {
    const int cpu = run.command.cpus.back();
    const double stolen_before = stolen_seconds(cpu);
    const Outcome outcome = Process(run.command).wait();
    const double stolen = stolen_seconds(cpu);
    TimedOutcome timed{outcome, outcome.wall_seconds};
    if (stolen > 0) {
      timed.observed.stolen_seconds = stolen - stolen_before;
    }
    return timed;
  });
}

ProcessExecutor::ProcessExecutor(const Study& study, const Workload& workload,
                                 const BuildTrees& builds, const std::vector<int>& cpus,
                                 const fs::path& cache, Progress& progress)
    : _input(cache / "tmp"), _input_seconds(study.settings.long_step_seconds()),
      _common(common_context(workload, _input.path(), cpus, study.settings.timeout_seconds)),
      _contexts(contexts_of(study, builds, _common)), _reader(workload) {
  if (workload.run.cpus > cpus.size()) {
    progress.warn(fmt::format("{} asks for {} cores and gets {}", workload.name, workload.run.cpus,
                              cpus.size()));
  }
}

std::optional<std::string> ProcessExecutor::make_input(const std::string& baseline) const {
  const Workload& workload = *_common.workload;
  if (workload.run.input.empty()) {
    return std::nullopt;
  }
  Environment environment = _common.environment;
  environment["BASELINE"] = _contexts.at(baseline).front().tree.string();
  const Captured made = capture({.arguments = shell_script(workload.run.input),
                                 .folder = _input.path(),
                                 .environment = environment,
                                 .timeout_seconds = _input_seconds,
                                 .output_limit = std::int64_t{64} << 20U});
  if (is_disk_full(_input.path())) {
    throw DiskFull(fmt::format("the disk ran full while the input of {} was made; free some space, "
                               "or choose another --cache",
                               workload.name));
  }
  if (made.ok()) {
    return std::nullopt;
  }
  return fmt::format("the input step {}: {}", describe(made.outcome), error_excerpt(made.err));
}

std::vector<Attempt> ProcessExecutor::run(const std::vector<RunRequest>& requests,
                                          const Timer& timer) {
  std::deque<Trial> trials;
  std::vector<ReadyRun> ready;
  for (const auto& request : requests) {
    Trial& trial = trials.emplace_back(_contexts.at(request.variant).at(request.layout), _reader);
    if (const auto command = trial.prepare(request.watched)) {
      ready.push_back({*command, request.relative_length});
    }
  }
  const std::vector<TimedOutcome> outcomes = timer(ready);
  std::vector<Attempt> attempts;
  for (auto outcome = outcomes.begin(); auto& trial : trials) {
    if (!trial.has_failed()) {
      trial.read(*outcome++);
    }
    attempts.push_back(trial.finish());
  }
  return attempts;
}

} // namespace flagcost::run
