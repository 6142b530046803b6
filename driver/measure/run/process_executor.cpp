#include "measure/run/process_executor.hpp"

#include "base/host/host.hpp"
#include "base/support/held_folder.hpp"
#include "base/support/parallel.hpp"
#include "base/support/safekeeping.hpp"
#include "measure/run/execution.hpp"
#include "measure/run/rehearsal.hpp"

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
    : _cache(cache), _settings(study.settings), _input(cache / "tmp"),
      _common(common_context(workload, _input.path(), cpus, study.settings.timeout_seconds)),
      _contexts(contexts_of(study, builds, _common)), _reader(workload) {
  if (workload.run.cpus > cpus.size()) {
    progress.warn(fmt::format("{} asks for {} cores and gets {}", workload.name, workload.run.cpus,
                              cpus.size()));
  }
  for (const auto& [variant, tree] : builds) {
    if (!fs::is_directory(tree)) {
      continue;
    }
    _layouts.try_emplace(tree, tree.parent_path(), cache / "tmp");
    StartingState& state = _states.try_emplace(tree, tree, cache / "tmp").first->second;
    if (workload.run.in_build_folder || !study.settings.watches_files) {
      state.expect_changes_in_tree();
    }
  }
}

std::optional<std::string> ProcessExecutor::make_input(const std::string& baseline) {
  const Workload& workload = *_common.workload;
  if (workload.run.input.empty()) {
    return std::nullopt;
  }
  Environment environment = _common.environment;
  const fs::path& tree = _contexts.at(baseline).tree;
  environment["BASELINE"] = environment[held_folder::variable] = tree.string();
  const Command command{.arguments = shell_script(workload.run.input),
                        .folder = _input.path(),
                        .environment = environment,
                        .timeout_seconds = _settings.long_step_seconds(),
                        .output_limit = std::int64_t{64} << 20U};
  const FileWatch watch;
  const auto keep_what_it_took = [&] {
    return keep_if_files_were_taken(
        watch.uses(), {{"build", tree}, {"input", fs::canonical(_input.path())}}, _cache);
  };
  Captured made;
  try {
    made = capture(_settings.watches_files ? watch.watched(command) : command);
    if (!made.ok() && contains(made.err, refusal_of_sudo)) {
      made = capture(command);
    }
  } catch (...) {
    if (const auto taken = keep_what_it_took()) {
      Progress().warn("the input step " + *taken);
    }
    throw;
  }
  if (const auto taken = keep_what_it_took()) {
    return fmt::format("the input step {}; have it copy that file instead", *taken);
  }
  if (is_disk_full(_input.path())) {
    throw DiskFull(fmt::format("the disk ran full while the input of {} was made; free some space, "
                               "or choose another --cache",
                               workload.name));
  }
  if (made.ok()) {
    return _states.at(tree).restore(); // the baseline must not start with more than the others
  }
  return fmt::format("the input step {}: {}", describe(made.outcome), error_excerpt(made.err));
}

bool ProcessExecutor::can_move(const std::string& variant) const {
  return _layouts.at(_contexts.at(variant).tree).can_move();
}

std::map<std::string, std::string> ProcessExecutor::make_layouts(const Strings& variants,
                                                                 unsigned count) {
  const auto tree_of = [&](const std::string& variant) {
    return _contexts.at(variant).tree.string();
  };
  const Strings trees = distinct(transformed(variants, tree_of));
  std::vector<std::optional<std::string>> reasons(trees.size());
  parallel_for(trees.size(), static_cast<unsigned>(usable_cpus().size()),
               [&](std::size_t index) { reasons[index] = _layouts.at(trees[index]).make(count); });
  std::map<std::string, std::string> failed;
  for (const std::string& variant : variants) {
    if (const auto& reason = reasons[static_cast<std::size_t>(
            std::ranges::find(trees, tree_of(variant)) - trees.begin())]) {
      failed[variant] = *reason;
    }
  }
  return failed;
}

bool ProcessExecutor::is_core_taken() const {
  return has_other_work(_common.cpus.back());
}

// A baseline runs first.
Context ProcessExecutor::with_limits(Context context, const Workload& part, bool is_plain) const {
  context.workload = &part;
  context.variables.hosts = {_hosts.begin(), _hosts.end()};
  if (_settings.timeout_follows_baseline) {
    const auto own = _first_seconds.find(part.run.script);
    if (_first_seconds.empty()) {
      context.run_timeout_seconds = _settings.long_step_seconds();
    } else { // a new part of a suite goes by the longest so far
      const double usual = own != _first_seconds.end()
                               ? own->second
                               : std::ranges::max(std::views::values(_first_seconds));
      context.run_timeout_seconds = std::max(_settings.timeout_seconds, most_slowdown * usual);
    }
  }
  if (part.is_suite()) {
    const SuitePart& own = part.parts.front();
    context.environment[suites::seconds_variable] =
        fmt::format("{:.4f}", is_plain ? own.plain_seconds : own.seconds);
  }
  return context;
}

std::vector<Attempt> ProcessExecutor::run_as(const Workload& part, const OutputReader& reader,
                                             const std::vector<RunRequest>& requests,
                                             const Timer& timer) {
  for (const RunRequest& request : requests) {
    layouts_of(request.variant).put_in_place(request.layout);
  }
  std::vector<Attempt> attempts =
      requests.size() == 1 && requests.front().watch == Watch::files
          ? std::vector{run_watched(context_for(part, requests.front()), reader, timer)}
          : run_together(part, reader, requests, timer);
  if (attempts.size() == 1 && !attempts.front().failure) {
    _first_seconds.try_emplace(part.run.script, attempts.front().outcome.wall_seconds);
  }
  return attempts;
}

Attempt ProcessExecutor::run_in(const fs::path& tree, const Study& study,
                                const std::string& variant, const Workload& part) {
  StartingState state(tree, _cache / "tmp");
  state.expect_changes_in_tree();
  const Context context =
      with_limits(contexts_of(study, {{variant, tree}}, _common).at(variant), part, false);
  return rehearse(
      {context, state, time_by_wall_clock, OutputReader(part), _input.path(), _cache, _written});
}

Attempt ProcessExecutor::run_watched(const Context& context, const OutputReader& reader,
                                     const Timer& timer) {
  Attempt attempt =
      rehearse({context, _states.at(context.tree), timer, reader, _input.path(), _cache, _written});
  _hosts.insert(attempt.used.hosts.begin(), attempt.used.hosts.end());
  // Variants with the same flags have one tree, so their runs must not write to it at once.
  if (std::ranges::count(std::views::values(_contexts), context.tree, &Context::tree) > 1) {
    append(attempt.used.traces.exclusive, attempt.used.written_in_tree);
  }
  return attempt;
}

std::vector<Attempt> ProcessExecutor::run_together(const Workload& part, const OutputReader& reader,
                                                   const std::vector<RunRequest>& requests,
                                                   const Timer& timer) {
  std::deque<Execution> executions;
  std::vector<ReadyRun> ready;
  for (const auto& request : requests) {
    Execution& execution =
        executions.emplace_back(context_for(part, request), reader, Execution::Watches{});
    execution.set_up();
    if (const auto command = execution.start(request.watch == Watch::threads)) {
      ready.push_back({*command, request.relative_length,
                       part.is_suite() ? execution.report_file() : fs::path()});
    }
  }
  const std::vector<TimedOutcome> outcomes = timer(ready);
  std::vector<Attempt> attempts;
  for (auto outcome = outcomes.begin(); auto& execution : executions) {
    if (!execution.has_failed()) {
      execution.read(*outcome++);
    }
    attempts.push_back(execution.finish());
  }
  executions.clear();
  for (std::size_t index = 0; index < requests.size(); ++index) {
    if (const auto reason = _states.at(_contexts.at(requests[index].variant).tree).restore()) {
      attempts[index].failure = {Status::run_failed, *reason};
    }
  }
  return attempts;
}

} // namespace flagcost::run
