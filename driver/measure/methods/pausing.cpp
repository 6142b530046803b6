#include "measure/methods/pausing.hpp"

#include "base/host/host.hpp"

#include <cmath>

namespace flagcost::measure {
namespace {

bool is_wall_clock_metric(const Metric& metric) {
  return !metric.pattern.empty() && !metric.cpu_clock;
}

Objection check_recipe(const Workload& workload) {
  if (workload.run.cpus != 1) {
    return "it needs several cores";
  }
  if (!workload.run.server.start.empty()) {
    return "its work is done by a server";
  }
  return std::nullopt;
}

// Returns the time in which a run was off the core, less the time that a hypervisor took from it.
// The kernel counts that stolen time in coarse steps. So a run that never slept is credited with
// one step more, and any other run with one step less. Starting a shell costs a few sleeps by
// itself.
double seconds_waited(const run::Attempt& run) {
  static const std::int64_t fewest_sleeps =
      Process({.arguments = shell_script("/bin/true")}).wait().sleeps;
  const double doubt =
      run.outcome.sleeps <= fewest_sleeps ? stolen_seconds_step : -stolen_seconds_step;
  const double stolen =
      run.observed.stolen_seconds ? std::max(*run.observed.stolen_seconds + doubt, 0.0) : 0;
  return std::max(run.outcome.wall_seconds - run.outcome.cpu_seconds - stolen, 0.0);
}

// A paused run is timed by its CPU time, which leaves out its waiting. That is harmless only if it
// waits little, and about as long as its baseline. A busy machine also looks like waiting, so the
// side that waited longer is run again before the answer is no.
bool keeps_core_busy(Runner& runner, const std::string& variant) {
  constexpr double most_waiting = 0.05;
  constexpr double start_up_seconds = 0.001;
  constexpr double most_difference = 0.003;
  constexpr double jitter_seconds = 0.0002;
  constexpr std::size_t most_runs = 5;
  const std::string& baseline = runner.baseline_of(variant);
  const Stopwatch clock;
  for (;;) {
    const run::Attempt own = std::ranges::min(runner.warm_ups_of(variant), {}, seconds_waited);
    const double longer_by =
        seconds_waited(own) -
        seconds_waited(std::ranges::min(runner.warm_ups_of(baseline), {}, seconds_waited));
    const double length = own.outcome.wall_seconds;
    if (seconds_waited(own) <= most_waiting * length + start_up_seconds &&
        std::abs(longer_by) <= most_difference * length + jitter_seconds) {
      return true;
    }
    const std::string& suspect = longer_by > 0 ? variant : baseline;
    if (runner.warm_ups_of(suspect).size() >= most_runs ||
        clock.seconds() > runner.study().settings.max_seconds / 10 || !runner.warm_up(suspect)) {
      return false;
    }
  }
}

Objection check_variant(Runner& runner, const std::string& variant) {
  const Workload& workload = runner.workload();
  if (auto objection = check_recipe(workload)) {
    return objection;
  }
  // The kernel switches a process's settings each time that the process gets the core.
  if (!runner.study().variant(variant).settings.empty()) {
    return "its settings would be switched at every turn";
  }
  if (workload.is_sliced() || std::ranges::all_of(workload.metrics, &Metric::cpu_clock)) {
    return std::nullopt;
  }
  if (!keeps_core_busy(runner, variant)) {
    return "its runs wait (for the disk, a peer or a busy machine), and pauses would hide that";
  }
  return std::nullopt;
}

} // namespace

bool reads_wall_clock(const Workload& workload) {
  return std::ranges::any_of(workload.metrics, is_wall_clock_metric);
}

void find_pausable(Runner& runner, const Strings& variants) {
  auto& objections = runner.objections_to_pausing;
  for (const auto& variant : runner.study().variants) { // each baseline comes before its variants
    if (contains(variants, variant.name)) {
      const Objection of_baseline = objections[variant.baseline];
      objections[variant.name] = of_baseline ? of_baseline : check_variant(runner, variant.name);
    }
  }
}

Objection keep_those_that_take_turns(Runner& runner, const Method& method, Strings& group,
                                     Progress& progress) {
  if (runner.objection_to_overlap) {
    return runner.objection_to_overlap;
  }
  const auto& objections = runner.objections_to_pausing;
  const auto is_left_out = [&](const std::string& variant) {
    return objections.at(variant).has_value();
  };
  const Strings left_out = filtered(group, is_left_out);
  if (left_out.size() + 1 >= group.size()) {
    return objections.at(left_out.front());
  }
  std::erase_if(group, is_left_out);
  for (const auto& variant : left_out) {
    if (runner.study().settings.method == method.id()) {
      progress.warn(fmt::format("{} is measured by alternation, because {}", variant,
                                *objections.at(variant)));
    }
  }
  std::int64_t memory_kib = 0;
  for (const auto& variant : group) {
    memory_kib += runner.warm_ups_of(variant).back().outcome.peak_kib;
  }
  if (memory_kib > available_memory_kib() / 2) {
    return "all its variants do not fit in memory at once";
  }
  if (!runner.passes_pilot(group, method)) {
    return std::string(fails_in_turns);
  }
  return std::nullopt;
}

} // namespace flagcost::measure
