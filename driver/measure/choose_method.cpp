#include "measure/choose_method.hpp"

#include "store/pairs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace flagcost::measure {
namespace {

// Lockstep understates an overhead by up to a tenth of it, so `auto` keeps it for effects where
// that is below half a point.
constexpr double small_effect = 0.05;
constexpr double plainly_small_effect = 0.03;
constexpr double plainly_large_effect = 0.3;
constexpr unsigned pilot_rounds = 3;

// A variant's warm-up runs, seen through the one that waited least.
struct Waiting {
  double seconds = 0;
  double wall_seconds = 0;
  std::size_t runs = 0;
};

Waiting waiting_of(const Runs& runs, const std::string& variant) {
  const auto made =
      Rounds(runs.file().results().runs, runs.workload().name, Phase::warm_up).runs_of(variant);
  const auto waited = [](const RunRecord* run) { return run->wall_seconds - run->cpu_seconds; };
  const RunRecord* best = std::ranges::min(made, {}, waited);
  return {waited(best), best->wall_seconds, made.size()};
}

// CPU time stands for the run's time only if the run waits little, and as long as its baseline. A
// busy machine looks like waiting too, so the side that waited longer gets a few more chances.
bool keeps_core_busy(Runs& runs, const std::string& variant) {
  constexpr double most_waiting = 0.05;
  constexpr double start_up_seconds = 0.001;
  constexpr double most_difference = 0.003;
  constexpr double jitter_seconds = 0.0002;
  constexpr std::size_t chances = 5;
  const std::string& baseline = runs.baseline_of(variant);
  for (;;) {
    const Waiting own = waiting_of(runs, variant);
    const Waiting base = waiting_of(runs, baseline);
    if (own.seconds <= most_waiting * own.wall_seconds + start_up_seconds &&
        std::abs(own.seconds - base.seconds) <=
            most_difference * own.wall_seconds + jitter_seconds) {
      return true;
    }
    const bool own_is_longer = own.seconds > base.seconds;
    if ((own_is_longer ? own : base).runs >= chances ||
        !runs.warm_up(own_is_longer ? variant : baseline, 0)) {
      return false;
    }
  }
}

std::string measured_obstacle(Runs& runs, const recipe::Workload& workload, const Strings& group) {
  const bool timed = std::ranges::any_of(workload.metrics,
                                         [](const auto& metric) { return metric.pattern.empty(); });
  std::int64_t memory = 0;
  for (const auto& variant : group) {
    if (timed && !keeps_core_busy(runs, variant)) {
      return "its runs wait (for the disk, a peer or a busy machine), and CPU time would hide that";
    }
    const Rounds warm_ups(runs.file().results().runs, runs.workload().name, Phase::warm_up);
    memory += warm_ups.runs_of(variant).back()->peak_kib;
  }
  return memory > available_memory_kib() / 2 ? "all its variants do not fit in memory at once" : "";
}

// The kernel switches a process's settings whenever it takes its turn, and the process pays.
std::string leave_out_settings(const StudyRecord& study, Strings& group, Method asked,
                               Progress& progress) {
  constexpr std::string_view why = "its settings would be switched at every turn";
  const auto has_settings = [&](const std::string& variant) {
    return !std::ranges::find(study.variants, variant, &VariantRecord::name)->settings.empty();
  };
  if (has_settings(group.front()) || std::all_of(group.begin() + 1, group.end(), has_settings)) {
    return std::string(why);
  }
  if (std::erase_if(group, has_settings) > 0 && asked == Method::lockstep) {
    progress.warn(
        fmt::format("a variant with settings is measured by alternation, because {}", why));
  }
  return "";
}

// The largest effect among the rows, either way, as a fraction.
double pilot_effect(const Runs& runs, const std::string& variant) {
  const Rounds rounds(runs.file().results().runs, runs.workload().name, Phase::pilot);
  const auto pairs = rounds.pairs_of(variant, runs.baseline_of(variant));
  double largest = 0;
  for (std::size_t metric = 0; metric < runs.workload().metrics.size(); ++metric) {
    std::vector<double> values;
    for (const auto& ratio : log_ratios(pairs, runs.workload(), metric)) {
      values.push_back(ratio.value);
    }
    largest = std::max(largest, std::abs(stats::median(values)));
  }
  return std::expm1(largest);
}

// Leaves in `group` the baseline, which is first, and the variants to be measured in lockstep.
// Pilot rounds are never counted, so the choice cannot bias the result.
std::string run_pilot(Runs& runs, Strings& group, Method asked) {
  for (unsigned round = 1; round <= pilot_rounds && group.size() > 1; ++round) {
    if (!runs.round(group, Method::lockstep, Phase::pilot, 0)) {
      return "its runs fail when several are under way at once";
    }
    if (asked == Method::lockstep) {
      break;
    }
    const double limit = round == pilot_rounds ? small_effect : plainly_large_effect;
    const auto exceeds = [&](double effect) {
      return [&runs, effect](const auto& variant) { return pilot_effect(runs, variant) > effect; };
    };
    std::erase_if(group, exceeds(limit));
    if (std::ranges::none_of(group, exceeds(plainly_small_effect))) {
      break;
    }
  }
  return "";
}

} // namespace

std::string lockstep_obstacle(const recipe::Workload& workload) {
  if (workload.cpus != 1) {
    return "it needs several cores";
  }
  if (!workload.server.start.empty()) {
    return "its work is done by a server";
  }
  for (const auto& metric : workload.metrics) {
    if (!metric.pattern.empty() && !metric.cpu_clock) {
      return fmt::format("its metric '{}' reads the wall clock", metric.name);
    }
  }
  return "";
}

void choose_methods(Runs& runs, const recipe::Workload& workload, const Strings& variants,
                    Progress& progress) {
  const Results& results = runs.file().results();
  Strings undecided = variants;
  std::erase_if(undecided, [&](const auto& variant) {
    return results.build(workload.name, variant).method != Method::automatic;
  });
  if (undecided.empty()) {
    return;
  }
  const Method asked = results.study.settings.method;
  Strings group{runs.baseline_of(undecided.front())};
  append(group, undecided);

  std::string obstacle = asked == Method::alternate ? "not asked for" : lockstep_obstacle(workload);
  if (obstacle.empty()) {
    obstacle = leave_out_settings(results.study, group, asked, progress);
  }
  if (obstacle.empty()) {
    obstacle = measured_obstacle(runs, workload, group);
  }
  if (obstacle.empty()) {
    obstacle = run_pilot(runs, group, asked);
  }
  if (!obstacle.empty() && asked == Method::lockstep) {
    progress.warn(fmt::format("{} is measured by alternation and not in lockstep, because {}",
                              workload.name, obstacle));
  }
  for (const auto& variant : undecided) {
    BuildRecord build = results.build(workload.name, variant);
    build.method =
        obstacle.empty() && contains(group, variant) ? Method::lockstep : Method::alternate;
    runs.file().set_build(build);
  }
}

} // namespace flagcost::measure
