#include "measure/run/rehearsal.hpp"

#include "base/support/hash.hpp"
#include "base/support/progress.hpp"
#include "base/support/safekeeping.hpp"
#include "measure/run/execution.hpp"
#include "measure/run/refusal.hpp"

#include <cmath>
#include <ctime>

namespace flagcost::run {
namespace {

// Whether the run has loaded a file after it, or its set-up, put another in its place.
bool loads_after_replacing(const FileUses& run, const FileUses& others, const fs::path& path) {
  if (!run.contains(path)) {
    return false;
  }
  const FileUse& use = run.at(path);
  const bool by_set_up =
      others.contains(path) && others.at(path).existed() && others.at(path).has(Access::replace);
  const auto first =
      by_set_up ? use.accesses.begin() : std::ranges::find(use.accesses, Access::replace);
  return use.existed() && std::count(first, use.accesses.end(), Access::load) > 0;
}

// Returns a time that is later than the `change_time` of every file now, and no later than that of
// any file that changes from now on. It waits first, as the kernel's clock for files moves in
// steps.
std::int64_t next_change_time() {
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  timespec time{};
  clock_gettime(CLOCK_REALTIME_COARSE, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

FileUses outside_of(const OwnFolders& folders, FileUses uses) {
  std::erase_if(uses, [&](const auto& entry) { return lies_in(folders, entry.first); });
  return uses;
}

std::string content_of(const fs::path& path) {
  std::error_code gone;
  return fs::is_regular_file(path, gone) ? sha256_of_file(path) : "";
}

// A run and its untimed steps, with what is learnt from them.
class WatchedTrial {
public:
  explicit WatchedTrial(const Rehearsal& rehearsal)
      : _rehearsal(rehearsal), _context(rehearsal.context), _under_way(rehearsal.cache),
        _run(_context.tree, rehearsal.state.backup_folder(), _under_way.log_folder()),
        _others(_context.tree, rehearsal.state.backup_folder(), _under_way.log_folder()),
        _execution(_context, rehearsal.reader, {&_run, &_others}),
        _folders{{"build", _context.tree},
                 {"input", fs::canonical(rehearsal.input_folder)},
                 {"scratch", fs::canonical(_execution.scratch_folder())}} {
    _under_way.set_folders(_folders);
  }

  Attempt run(const std::vector<fs::path>& hidden) {
    _outside.left_by_runs = _rehearsal.written;
    _hides_files = !hidden.empty();
    Attempt attempt;
    std::optional<std::string> standing;
    try {
      const auto command = prepare(hidden);
      standing = command ? standing_refusal(_context) : std::nullopt;
      if (command && !standing) {
        _execution.read(_rehearsal.timer({{*command}}).front());
      }
      if (!standing) {
        attempt = _execution.finish();
      }
    } catch (...) { // an interrupted run may have taken a file too
      if (learn(attempt); attempt.is_refused) {
        Progress().warn(attempt.failure->reason);
      }
      throw;
    }
    learn(attempt);
    if (standing && !attempt.is_refused) {
      attempt.failure = {Status::run_failed, *standing};
      attempt.is_refused = true;
    }
    return attempt;
  }

private:
  std::optional<Command> prepare(const std::vector<fs::path>& hidden) {
    const bool has_set_up = !_context.workload->run.setup.empty();
    std::map<fs::path, std::string> earlier;
    for (const fs::path& path : has_set_up ? _outside.left_by_runs : std::set<fs::path>()) {
      earlier[path] = content_of(path);
    }
    if (has_set_up || !hidden.empty()) {
      _outside.set_up_at = next_change_time();
    }
    _run.hide(hidden);
    _execution.set_up();
    const FileUses set_up = _others.uses();
    std::erase_if(_outside.left_by_runs, [&](const fs::path& path) {
      return change_time(path) == 0 || (has_set_up && content_of(path) != earlier.at(path)) ||
             (set_up.contains(path) && set_up.at(path).has(Access::replace));
    });
    return _execution.start(false);
  }

  void learn(Attempt& attempt) {
    _execution.end_server();
    const FileUses run = _run.uses();
    const FileUses others = _others.uses();
    std::vector<fs::path> written = written_files(run);
    append(written, written_files(others));
    std::ranges::sort(written);

    Usage& used = attempt.used = usage_of(run);
    attempt.incidents = _run.incidents();
    used.written_in_tree =
        filtered(written, [&](auto& path) { return is_within(path, _context.tree); });
    used.replaced_code = filtered(used.written_in_tree, [&](const fs::path& path) {
      return loads_after_replacing(run, others, path);
    });
    if (!used.written_in_tree.empty()) {
      _rehearsal.state.expect_changes_in_tree();
    }
    for (const FileUses* uses : {&run, &others}) {
      for (const auto& [path, use] : *uses) {
        if (use.existed() || !use.has_write()) {
          used.asked_for[path] |= use.has(Access::read) || use.has(Access::list);
        }
      }
    }
    _outside.run = outside_of(_folders, run);
    _outside.others = outside_of(_folders, others);
    used.traces = traces_of(_outside);
    // A run from which files are hidden may fail before it overwrites them, which is no fault.
    if (_hides_files) {
      used.traces.leftovers.clear();
    }

    std::string kept;
    if (!used.traces.used_up.empty() || !used.traces.changed.empty()) {
      append(written, _execution.printed_files());
      kept = keep_files(written, _folders, _rehearsal.cache);
    }
    refuse_if_runs_differ(_context, attempt, kept);
    if (!attempt.is_refused) {
      explain_missing_files(_context, run, attempt);
    }
  }

  const Rehearsal& _rehearsal;
  const Context& _context;
  RunUnderWay _under_way;
  FileWatch _run;
  FileWatch _others;
  Execution _execution;
  OwnFolders _folders;
  OutsideUses _outside;
  bool _hides_files = false;
};

// Returns the run's time, and each of its metrics as a cost. The time gets a fixed part, because
// hiding files costs the tracer a few milliseconds, which must not look like a gap.
std::vector<double> costs_of(const Attempt& attempt, const Workload& workload) {
  constexpr double fixed_seconds = 0.03;
  std::vector<double> costs{attempt.outcome.wall_seconds + fixed_seconds};
  for (std::size_t index = 0; const Sample& sample : attempt.reading.samples) {
    costs.push_back(std::pow(sample.value, workload.metrics.at(index++).cost_sign()));
  }
  return costs;
}

void keep_lower(std::vector<double>& lowest, const std::vector<double>& costs) {
  for (std::size_t index = 0; index < std::min(lowest.size(), costs.size()); ++index) {
    lowest[index] = std::min(lowest[index], costs[index]);
  }
}

Attempt run_once(const Rehearsal& rehearsal, const std::vector<fs::path>& hidden = {}) {
  Attempt attempt = WatchedTrial(rehearsal).run(hidden);
  rehearsal.written.insert(attempt.used.traces.written.begin(), attempt.used.traces.written.end());
  if (const auto reason = rehearsal.state.restore(); reason && !attempt.is_refused) {
    attempt.failure = {Status::run_failed, *reason};
  }
  return attempt;
}

// A first run can be slow for other reasons, such as a cold disk cache. So a gap counts only if the
// best of several runs from which the files are hidden still has it. The first run did not find
// them either, so hiding them leads the command to do nothing that it has not done before.
bool saves_work(const Rehearsal& rehearsal, const std::vector<fs::path>& files,
                const Attempt& without, const Attempt& with) {
  // Short runs get more repeats, since a busy machine can delay several of them in a row.
  constexpr int fewest_repeats = 4;
  constexpr double least_seconds = 1;
  const Stopwatch clock;
  // A run may only ask whether its output exists, as cp does. That is harmless unless it makes the
  // run this much cheaper.
  constexpr double least_gap = 1.25;
  const Workload& workload = *rehearsal.context.workload;
  std::vector<double> hidden = costs_of(without, workload);
  std::vector<double> found = costs_of(with, workload);
  for (int repeat = 0;; ++repeat) {
    const bool has_gap = !std::ranges::equal(
        hidden, found, [](double cost, double other) { return cost < least_gap * other; });
    if (!has_gap || (repeat >= fewest_repeats && clock.seconds() > least_seconds)) {
      return has_gap;
    }
    keep_lower(hidden, costs_of(run_once(rehearsal, files), workload));
    keep_lower(found, costs_of(run_once(rehearsal), workload));
  }
}

} // namespace

void Usage::add(const Usage& more) {
  const auto merge = [](std::vector<fs::path>& files, const std::vector<fs::path>& others) {
    std::set<fs::path> both(files.begin(), files.end());
    both.insert(others.begin(), others.end());
    files.assign(both.begin(), both.end());
  };
  for (const auto list :
       {&Usage::opened, &Usage::started, &Usage::loaded, &Usage::loaded_by_build,
        &Usage::self_reading, &Usage::hosts, &Usage::given_variables, &Usage::without_variables,
        &Usage::written_in_tree, &Usage::replaced_code}) {
    merge(this->*list, more.*list);
  }
  for (const auto list : {&Traces::listed, &Traces::logs, &Traces::exclusive}) {
    merge(traces.*list, more.traces.*list);
  }
  for (const auto& [file, was_read] : more.asked_for) {
    asked_for[file] |= was_read;
  }
}

Usage usage_of(const FileUses& uses) {
  Usage used;
  for (const auto& [path, use] : uses) {
    if (use.has(Access::read) && (use.existed() || use.has_write())) {
      used.opened.push_back(path);
    }
    if (use.has(Access::start) && use.existed()) {
      used.started.push_back(path);
    }
    for (const auto& [access, list] : {std::pair{Access::load, &Usage::loaded},
                                       {Access::reflect, &Usage::self_reading},
                                       {Access::host, &Usage::hosts},
                                       {Access::inherit, &Usage::given_variables},
                                       {Access::forgo, &Usage::without_variables}}) {
      if (use.has(access)) {
        (used.*list).push_back(path);
      }
    }
    if (use.is_loaded_by_own_program) {
      used.loaded_by_build.push_back(path);
    }
  }
  return used;
}

Attempt rehearse(const Rehearsal& rehearsal) {
  const Context& context = rehearsal.context;
  const std::size_t known_files = rehearsal.written.size();
  Attempt first = run_once(rehearsal);
  if (first.failure || rehearsal.written.size() == known_files) {
    return first;
  }
  Attempt second = run_once(rehearsal);
  Traces& traces = second.used.traces;
  const auto suspects = filtered(traces.asked_for, [&](const fs::path& path) {
    return std::ranges::binary_search(first.used.traces.made, path);
  });
  const auto own_programs = [&](const Attempt& attempt) {
    return std::ranges::count_if(
        attempt.used.loaded, [&](const fs::path& file) { return is_within(file, context.tree); });
  };
  if (!second.failure && !suspects.empty() &&
      (own_programs(second) < own_programs(first) ||
       saves_work(rehearsal, suspects, first, second))) {
    traces.leftovers = suspects;
    refuse_if_runs_differ(context, second, "");
  }
  first.failure = second.failure;
  append(first.incidents, second.incidents);
  first.is_refused = second.is_refused;
  append(first.used.traces.exclusive, traces.exclusive);
  return first;
}

} // namespace flagcost::run
