#include "measure/stats/plain_check.hpp"

#include <cmath>

namespace flagcost::stats {
namespace {

// Plain runs may always differ by this much, so a hidden cost of that size passes.
constexpr double least_margin = 0.02;

// The log ratios that a plain run may have if the precise method is right.
struct Expected {
  double low = HUGE_VAL;
  double high = -HUGE_VAL;

  // Widens the range to allow for a precise result. Plain runs start with cold caches and meet the
  // core in any state, so they may show up to 40% less of a flag's cost than a quiet core does. If
  // the precise result is not for a quiet core, they may also show that much more.
  void add(const ByState& found) {
    const double most_added = found.estimates.contains(CoreState::quiet) ? 0.1 : 0.4;
    for (const auto& [state, estimate] : found.estimates) {
      const double centre = estimate.logarithm.centre;
      const double margin = least_margin + 2 * standard_error(estimate.logarithm);
      low =
          std::min(low, centre - margin - (centre > 0 ? 0.4 : most_added) * share_of_time(centre));
      high =
          std::max(high, centre + margin + (centre > 0 ? most_added : 0.4) * share_of_time(centre));
    }
  }
};

// The methods disagree if the whole interval of the plain runs lies outside the expected range.
// They also do if its centre is far outside, however wide it is: the scatter may come from the very
// runs that the precise method has missed. With few runs that takes a larger gap, as one of them
// may have been disturbed. A gap within the `noise` that plain runs must have raises no doubt.
PlainFinding compare_slowdowns(const Estimate& plain, const Expected& expected, double noise = 0) {
  const double large_gap =
      0.2 + 0.8 / static_cast<double>(std::max<std::size_t>(plain.errors.size(), 1));
  const auto [centre, half_width] = interval(plain);
  const double gap = std::max(centre - expected.high, expected.low - centre);
  if (gap > std::min(half_width.value_or(HUGE_VAL), large_gap)) {
    return PlainFinding::other_slowdown;
  }
  return gap > noise ? PlainFinding::doubt : PlainFinding::agreement;
}

// Returns whether one side's own value differs between the methods, whatever the slowdown. A
// precise run waits for a quiet core, so it may be quicker than a plain one, up to 2.5 times. It
// should never be slower, as it is if the program's clock goes on during pauses. A busy core slows
// a run too, but raises its CPU time with it, so whole runs are also compared per CPU second.
bool has_other_value(const PairedRounds& rounds, const RunRecord* Rounds::Pair::* side,
                     const Workload& workload, std::size_t metric) {
  const auto cost = [&](const Rounds::Pair& pair) {
    return std::pow((pair.*side)->samples.at(metric).value, workload.metrics[metric].cost_sign());
  };
  const auto cost_for_cpu_time = [&](const Rounds::Pair& pair) {
    return cost(pair) / (pair.*side)->cpu_seconds;
  };
  const auto precise_by_plain = [&](const auto& measure) {
    return median(transformed(rounds.precise, measure)) /
           median(transformed(rounds.plain, measure));
  };
  if (std::ranges::min(transformed(rounds.plain, cost)) >
      2.5 * median(transformed(rounds.precise, cost))) {
    return true;
  }
  if (workload.is_sliced() || workload.is_suite()) { // their short runs are always somewhat colder
    return std::ranges::min(transformed(rounds.precise, cost)) >
           1.5 * median(transformed(rounds.plain, cost));
  }
  const auto fewest_rounds =
      static_cast<double>(std::min(rounds.precise.size(), rounds.plain.size()));
  return std::min(precise_by_plain(cost), precise_by_plain(cost_for_cpu_time)) >
         1.1 + 0.6 / fewest_rounds;
}

// Returns how many times as much a side of a suite's row costs in short runs as in plain ones.
double excess_of_short_runs(const PairedRounds& rounds, const RunRecord* Rounds::Pair::* side,
                            std::size_t metric) {
  const auto value = [&](const Rounds::Pair& pair) {
    return (pair.*side)->samples.at(metric).value;
  };
  return median(transformed(rounds.precise, value)) / median(transformed(rounds.plain, value));
}

// A benchmark can get cheaper for a tenth of a second, while the processor learns its branches. One
// build may learn sooner than another: short runs called snappy 13% faster under a flag that made
// no difference in long ones. So if short runs cost more, a notable effect is left to the plain
// runs.
PlainFinding check_warming_up(const PairedRounds& rounds, const Estimate& precise, double excess) {
  constexpr double notable_effect = 0.03;
  constexpr double notable_excess = 1.05;
  if (std::abs(precise.centre) - 2 * standard_error(precise) < notable_effect) {
    return PlainFinding::agreement;
  }
  if (rounds.plain.size() < 3) { // the noise of the first precise rounds is to ask for no more
    return rounds.precise.size() < 8 ? PlainFinding::agreement : PlainFinding::doubt;
  }
  return excess > notable_excess ? PlainFinding::warming_up : PlainFinding::agreement;
}

// Returns whether sliced runs are too short to have a fair number of a loop's rare heavy passes.
bool depends_on_rare_pass(const PairedRounds& rounds, const Workload& workload,
                          std::size_t metric) {
  const auto step = [&](const Rounds::Pair& pair) {
    return log_ratio_of(pair, workload, metric, CoreState::mixed).resolution;
  };
  return workload.is_sliced() && median(transformed(rounds.precise, step)) > least_margin;
}

} // namespace

CheckedRow check_row(const PairedRounds& rounds, const Workload& workload, std::size_t metric,
                     Estimator estimator) {
  CheckedRow row{ratio_by_state(rounds.precise, workload, metric, estimator)};
  if (rounds.plain.empty()) {
    return row;
  }
  row.plain = ratio_by_state(rounds.plain, workload, metric, estimator);
  Expected expected;
  expected.add(row.precise);
  // Plain rounds scatter at least as much as precise ones.
  Estimate precise = row.precise.estimates.at(CoreState::mixed).logarithm;
  precise.bias_allowance = 0;
  const double noise =
      standard_error(precise) * std::sqrt(static_cast<double>(rounds.precise.size()) /
                                          static_cast<double>(rounds.plain.size()));
  row.finding =
      compare_slowdowns(row.plain->estimates.at(CoreState::mixed).logarithm, expected, noise);
  if (!row.is_taken_over() && (has_other_value(rounds, &Rounds::Pair::baseline, workload, metric) ||
                               has_other_value(rounds, &Rounds::Pair::variant, workload, metric))) {
    row.finding = PlainFinding::other_value;
  }
  if (!row.is_taken_over() && depends_on_rare_pass(rounds, workload, metric)) {
    row.finding = PlainFinding::rare_passes;
  }
  if (workload.is_suite()) {
    const auto [least, most] =
        std::ranges::minmax({excess_of_short_runs(rounds, &Rounds::Pair::baseline, metric),
                             excess_of_short_runs(rounds, &Rounds::Pair::variant, metric)});
    row.short_run_excess = least;
    row.finding = std::max(row.finding, check_warming_up(rounds, precise, most));
  }
  return row;
}

std::optional<StateEstimate> OutsideWork::estimate(const std::string& variant,
                                                   const std::string& baseline) const {
  const auto pairs = Rounds(runs, workload.name).pairs_of(variant, baseline);
  return pairs.empty()
             ? std::nullopt
             : std::optional(ratio_by_state(pairs, workload, 0).estimates.at(CoreState::mixed));
}

PlainFinding OutsideWork::check(const Estimate& own, const std::vector<CheckedRow>& loops) const {
  Expected expected{.high = least_margin}; // for work that no flag reaches
  for (const CheckedRow& loop : loops) {
    expected.add(loop.counted());
  }
  return compare_slowdowns(own, {-HUGE_VAL, expected.high + noise});
}

std::vector<OutsideWork> outside_work_of(const Workload& sliced, const Rounds& plain,
                                         const Strings& variants) {
  const auto timed = [&](const std::string& name, double loop_weight) {
    OutsideWork work{{.name = sliced.name, .metrics = {{.name = name, .unit = "ms"}}}};
    std::map<unsigned, unsigned> round_sizes;
    for (const std::string& variant : variants) {
      for (const RunRecord* run : plain.runs_of(variant)) {
        RunRecord& own = work.runs.emplace_back(*run);
        own.phase = Phase::measure;
        own.samples = {
            {std::max(own.wall_seconds - (1 - loop_weight) * own.loop_seconds, 1e-6) * 1000}};
        ++round_sizes[own.round];
      }
    }
    for (RunRecord& run : work.runs) {
      run.round_size = round_sizes[run.round];
    }
    return work;
  };
  if (!sliced.is_sliced()) {
    return {};
  }
  OutsideWork by_itself = timed("outside the loops", 0);
  if (sliced.outside_loops == WorkOutsideLoops::much) {
    by_itself.is_always_a_row = true;
    return {by_itself};
  }
  by_itself.noise = 0.15; // much of it is the start of a process
  const OutsideWork whole = timed("whole run", 1);
  return sliced.outside_loops == WorkOutsideLoops::brief ? std::vector{whole, by_itself}
                                                         : std::vector{whole};
}

} // namespace flagcost::stats
