#include "run/process_executor.hpp"

#include "host/host.hpp"
#include "run/trial.hpp"
#include "support/hash.hpp"

#include <ctime>
#include <deque>

namespace flagcost::run {
namespace {

// Returns a time that `change_time` gives no file yet, and reaches for all that change from now on.
// The kernel stamps files by a clock that moves in steps.
std::int64_t next_change_time() {
  const auto now = [] {
    timespec time{};
    clock_gettime(CLOCK_REALTIME_COARSE, &time);
    return time.tv_sec * 1'000'000'000 + time.tv_nsec;
  };
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  return now();
}

std::vector<fs::path> files_written_in(const fs::path& tree, const FileUses& uses) {
  std::vector<fs::path> written;
  for (const auto& [path, use] : uses) {
    if (use.has_write() && is_within(path, tree)) {
      written.push_back(path);
    }
  }
  return written;
}

Usage usage_of(const FileUses& uses) {
  Usage used;
  for (const auto& [path, use] : uses) {
    if (use.has(Access::read) && (use.existed() || use.has_write())) {
      used.opened.push_back(path);
    }
    if (use.has(Access::load)) {
      used.loaded.push_back(path);
    }
    if (use.is_loaded_by_own_program) {
      used.loaded_by_build.push_back(path);
    }
  }
  return used;
}

// A file that has gone has an empty hash.
std::map<fs::path, std::string> hashes_of(const std::vector<fs::path>& files) {
  std::map<fs::path, std::string> hashes;
  for (const fs::path& file : files) {
    hashes[file] = fs::is_regular_file(file) ? sha256_of_file(file) : "";
  }
  return hashes;
}

} // namespace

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
  for (const auto& [variant, trees] : builds) {
    for (const auto& tree :
         filtered(trees, [](const fs::path& one) { return fs::is_directory(one); })) {
      StartingState& state = _states.try_emplace(tree, tree, cache / "tmp").first->second;
      if (workload.run.in_build_folder || !study.settings.watches_files) {
        state.expect_changes_in_tree();
      }
    }
  }
}

std::optional<std::string> ProcessExecutor::make_input(const std::string& baseline) {
  const Workload& workload = *_common.workload;
  if (workload.run.input.empty()) {
    return std::nullopt;
  }
  Environment environment = _common.environment;
  const fs::path& tree = _contexts.at(baseline).front().tree;
  environment["BASELINE"] = tree.string();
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
    return _states.at(tree).restore(); // the baseline must not start with more than the others
  }
  return fmt::format("the input step {}: {}", describe(made.outcome), error_excerpt(made.err));
}

const Context& ProcessExecutor::context_for(const RunRequest& request) const {
  return _contexts.at(request.variant).at(request.layout);
}

// Variants with the same flags have one build.
bool ProcessExecutor::is_shared_by_variants(const fs::path& tree) const {
  return std::ranges::count_if(_contexts, [&](const auto& entry) {
           return find_by(entry.second, tree, &Context::tree) != nullptr;
         }) > 1;
}

Attempt ProcessExecutor::run_watched(const RunRequest& request, const Timer& timer,
                                     const Traces* first) {
  const fs::path& tree = context_for(request).tree;
  StartingState& state = _states.at(tree);
  const FileWatch watch(tree, state.backup_folder());
  const FileWatch other_steps(tree, state.backup_folder());
  const bool has_set_up = !_common.workload->run.setup.empty();
  const auto earlier = hashes_of(first && has_set_up ? first->written : std::vector<fs::path>());
  std::set<fs::path> renewed;
  std::optional<Trial> trial(std::in_place, context_for(request), _reader,
                             Trial::Watches{&watch, &other_steps});
  const std::array own_folders{fs::canonical(trial->scratch_folder()), fs::canonical(_input.path()),
                               tree};
  const std::int64_t set_up_at = has_set_up ? next_change_time() : INT64_MAX;

  Usage used;
  const auto learn = [&] {
    trial.reset(); // that ends its server
    std::vector<fs::path> in_tree = files_written_in(tree, other_steps.uses());
    FileUses uses = watch.uses();
    append(in_tree, files_written_in(tree, uses));
    if (!in_tree.empty()) {
      state.expect_changes_in_tree();
    }
    used = usage_of(uses);
    std::erase_if(uses, [&](const auto& entry) {
      return std::ranges::any_of(own_folders, std::bind_front(is_within, entry.first));
    });
    used.traces = traces_of(uses, set_up_at);
    if (is_shared_by_variants(tree)) {
      append(used.traces.exclusive, in_tree);
    }
    if (first) {
      append(used.traces.carried, carried_over(*first, uses, used.traces, renewed));
    }
    state.add_leftovers(used.traces.leftovers);
  };
  Attempt attempt;
  try {
    if (const auto command = trial->prepare(false)) {
      for (const auto& [path, hash] : earlier) {
        if (hashes_of({path}).at(path) != hash) {
          renewed.insert(path);
        }
      }
      trial->read(timer({{*command}}).front());
    }
    attempt = trial->finish();
  } catch (...) { // an interrupted run has leftovers too
    learn();
    throw;
  }
  learn();
  attempt.used = used;
  return attempt;
}

Attempt ProcessExecutor::run_watched_twice_if_needed(const RunRequest& request,
                                                     const Timer& timer) {
  Attempt attempt = run_watched(request, timer, nullptr);
  Traces& traces = attempt.used.traces;
  if (attempt.failure || !traces.carried.empty() || traces.written.empty()) {
    return attempt;
  }
  if (const auto reason = _states.at(context_for(request).tree).restore()) {
    attempt.failure = {Status::run_failed, *reason};
    return attempt;
  }
  const Attempt second = run_watched(request, timer, &traces);
  traces.carried = second.used.traces.carried;
  if (traces.carried.empty()) { // a file that is carried over says more than the failure it causes
    attempt.failure = second.failure;
  }
  return attempt;
}

std::vector<Attempt> ProcessExecutor::run(const std::vector<RunRequest>& requests,
                                          const Timer& timer) {
  std::vector<Attempt> attempts;
  if (requests.size() == 1 && requests.front().watch == Watch::files) {
    attempts = {run_watched_twice_if_needed(requests.front(), timer)};
  } else {
    attempts = run_together(requests, timer);
  }
  for (std::size_t index = 0; index < requests.size(); ++index) {
    if (const auto reason = _states.at(context_for(requests[index]).tree).restore()) {
      attempts[index].failure = {Status::run_failed, *reason};
    }
  }
  return attempts;
}

std::vector<Attempt> ProcessExecutor::run_together(const std::vector<RunRequest>& requests,
                                                   const Timer& timer) const {
  std::deque<Trial> trials;
  std::vector<ReadyRun> ready;
  for (const auto& request : requests) {
    Trial& trial = trials.emplace_back(context_for(request), _reader, Trial::Watches{});
    if (const auto command = trial.prepare(request.watch == Watch::threads)) {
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
