#include "host/host.hpp"
#include "measure/runner.hpp"

#include <cmath>
#include <deque>

// Lockstep starts all variants of a round on one core, and lets them take turns of a few
// milliseconds. Whatever slows the machine for longer than that slows them all alike.
namespace flagcost::measure {
namespace {

// A reason why lockstep would give wrong numbers.
using Objection = std::optional<std::string>;

std::vector<run::TimedOutcome> take_turns(const std::vector<run::ReadyRun>& runs) {
  constexpr double turn_microseconds = 2000;
  double whole_length = 0;
  for (const auto& run : runs) {
    whole_length += run.relative_length;
  }
  std::deque<Process> processes;
  std::deque<std::size_t> queue;
  for (const auto& run : runs) {
    Command command = run.command;
    command.start_paused = true;
    // The run gets only its share of the core, so its time limit grows to match.
    command.timeout_seconds *= whole_length / run.relative_length;
    queue.push_back(processes.size());
    processes.emplace_back(command);
  }

  // The last process is paused too, so that it pays the same cost of switching as the others.
  std::vector<run::TimedOutcome> outcomes(runs.size());
  for (; !queue.empty(); queue.pop_front()) {
    const std::size_t next = queue.front();
    const std::chrono::microseconds turn(
        static_cast<long>(turn_microseconds * runs[next].relative_length));
    processes[next].resume();
    if (const auto outcome = processes[next].wait_for(turn)) {
      outcomes[next] = {*outcome, outcome->cpu_seconds};
    } else {
      processes[next].pause();
      queue.push_back(next);
    }
  }
  return outcomes;
}

Objection check_recipe(const Workload& workload) {
  if (workload.run.cpus != 1) {
    return "it needs several cores";
  }
  if (!workload.run.server.start.empty()) {
    return "its work is done by a server";
  }
  for (const auto& metric : workload.metrics) {
    if (!metric.pattern.empty() && !metric.cpu_clock) {
      return fmt::format("its metric '{}' reads the wall clock", metric.name);
    }
  }
  return std::nullopt;
}

// The kernel switches a process's settings each time that the process gets its turn, and the
// process pays for that. So the variants that have settings are removed from the group.
Objection remove_variants_with_settings(const Study& study, Strings& group, Progress& progress) {
  std::string why = "its settings would be switched at every turn";
  const auto has_settings = [&](const std::string& variant) {
    return !study.variant(variant).settings.empty();
  };
  if (has_settings(group.front()) || std::all_of(group.begin() + 1, group.end(), has_settings)) {
    return why;
  }
  if (std::erase_if(group, has_settings) > 0 && study.settings.method == MethodId::lockstep) {
    progress.warn("a variant with settings is measured by alternation, because " + why);
  }
  return std::nullopt;
}

double seconds_waited(const RunRecord* run) {
  return run->wall_seconds - run->cpu_seconds;
}

// CPU time can replace wall time only if a run waits little, and about as long as its baseline. A
// busy machine looks like waiting too, so the one that waited longer gets a few more runs.
bool keeps_core_busy(Runner& runner, const std::string& variant) {
  constexpr double most_waiting = 0.05;
  constexpr double start_up_seconds = 0.001;
  constexpr double most_difference = 0.003;
  constexpr double jitter_seconds = 0.0002;
  constexpr std::size_t most_runs = 5;
  const std::string& baseline = runner.baseline_of(variant);
  for (;;) {
    const auto own_runs = runner.rounds(Phase::warm_up).runs_of(variant);
    const auto base_runs = runner.rounds(Phase::warm_up).runs_of(baseline);
    const RunRecord* own = std::ranges::min(own_runs, {}, seconds_waited);
    const double longer_by =
        seconds_waited(own) - seconds_waited(std::ranges::min(base_runs, {}, seconds_waited));
    if (seconds_waited(own) <= most_waiting * own->wall_seconds + start_up_seconds &&
        std::abs(longer_by) <= most_difference * own->wall_seconds + jitter_seconds) {
      return true;
    }
    if ((longer_by > 0 ? own_runs : base_runs).size() >= most_runs ||
        !runner.warm_up(longer_by > 0 ? variant : baseline, 0)) {
      return false;
    }
  }
}

Objection check_warm_ups(Runner& runner, const Strings& group) {
  const bool is_timed = std::ranges::any_of(
      runner.workload().metrics, [](const Metric& metric) { return metric.pattern.empty(); });
  std::int64_t memory_kib = 0;
  for (const auto& variant : group) {
    if (is_timed && !keeps_core_busy(runner, variant)) {
      return "its runs wait (for the disk, a peer or a busy machine), and CPU time would hide that";
    }
    memory_kib += runner.rounds(Phase::warm_up).runs_of(variant).back()->peak_kib;
  }
  if (memory_kib > available_memory_kib() / 2) {
    return "all its variants do not fit in memory at once";
  }
  return std::nullopt;
}

// Returns the largest change that the pilot rounds show in any row, up or down, as a fraction.
double pilot_effect(const Runner& runner, const std::string& variant) {
  const auto pairs = runner.rounds(Phase::pilot).pairs_of(variant, runner.baseline_of(variant));
  double largest = 0;
  for (std::size_t metric = 0; metric < runner.workload().metrics.size(); ++metric) {
    const auto ratios = stats::log_ratios(pairs, runner.workload(), metric);
    largest =
        std::max(largest, std::abs(stats::median(transformed(ratios, &stats::LogRatio::value))));
  }
  return std::expm1(largest);
}

// Lockstep understates an overhead by up to a tenth of it. So unless the user asked for lockstep,
// only variants with small effects stay in the group, for which that error is below half a point.
// Pilot rounds are never counted, so this choice cannot bias the result.
Objection run_pilot(Runner& runner, const Method& lockstep, Strings& group) {
  constexpr double small_effect = 0.05;
  constexpr double plainly_small_effect = 0.03;
  constexpr double plainly_large_effect = 0.3;
  constexpr unsigned most_rounds = 3;
  const auto exceeds = [&](double effect) {
    return
        [&runner, effect](const auto& variant) { return pilot_effect(runner, variant) > effect; };
  };
  for (unsigned round = 1; round <= most_rounds && group.size() > 1; ++round) {
    if (!runner.round(group, lockstep, Phase::pilot, 0)) {
      return "its runs fail when several are under way at once";
    }
    if (runner.study().settings.method == MethodId::lockstep) {
      break;
    }
    std::erase_if(group, exceeds(round == most_rounds ? small_effect : plainly_large_effect));
    if (std::ranges::none_of(group, exceeds(plainly_small_effect))) {
      break;
    }
  }
  return std::nullopt;
}

class Lockstep : public Method {
public:
  MethodId id() const override { return MethodId::lockstep; }

  Strings accept(Runner& runner, const Strings& variants, Progress& progress) const override {
    Strings group{runner.baseline_of(variants.front())};
    append(group, variants);
    Objection objection = check_recipe(runner.workload());
    objection =
        objection ? objection : remove_variants_with_settings(runner.study(), group, progress);
    objection = objection ? objection : check_warm_ups(runner, group);
    objection = objection ? objection : run_pilot(runner, *this, group);
    if (objection && runner.study().settings.method == id()) {
      progress.warn(fmt::format("{} is measured by alternation and not in lockstep, because {}",
                                runner.workload().name, *objection));
    }
    return objection ? Strings() : Strings(group.begin() + 1, group.end());
  }

  // A longer run gets longer turns, so that all runs end together. Unequal turns spread the cost of
  // switching unequally, so only a run that is clearly longer gets them.
  void run_round(run::Executor& executor, std::vector<run::RunRequest> requests,
                 const OnAttempt& on_attempt) const override {
    constexpr double clearly_longer = 1.3;
    constexpr double longest_turn = 25;
    for (auto& request : requests) {
      double& length = request.relative_length;
      length = length > clearly_longer ? std::min(length, longest_turn) : 1;
    }
    for (std::size_t index = 0; const auto& attempt : executor.run(requests, take_turns)) {
      on_attempt(requests[index++].variant, attempt);
    }
  }

  double seconds_used_by(const RunRecord& run) const override { return run.cpu_seconds; }
};

} // namespace

const Method& lockstep() {
  static const Lockstep method;
  return method;
}

} // namespace flagcost::measure
