#include "stats/plain_check.hpp"

#include <cmath>

namespace flagcost::stats {
namespace {

// The log ratios that a plain run may have if the precise method is right.
struct Expected {
  double low = HUGE_VAL;
  double high = -HUGE_VAL;

  // Plain runs meet the core in any state and start with cold caches, which moves a slowdown by a
  // part of the flag's share of the time.
  void add(const Estimate& precise) {
    const double margin = 0.02 + 0.4 * share_of_time(precise.centre) + 2 * standard_error(precise);
    low = std::min(low, precise.centre - margin);
    high = std::max(high, precise.centre + margin);
  }

  void add(const ByState& found) {
    for (const auto& [state, estimate] : found.estimates) {
      add(estimate.logarithm);
    }
  }
};

// A large gap counts even if the plain runs scatter, for that may be just what the precise method
// has missed. With few of them it must be larger, as one may have been disturbed.
PlainFinding compare_slowdowns(const Estimate& plain, const Expected& expected) {
  const double large_gap =
      0.2 + 0.8 / static_cast<double>(std::max<std::size_t>(plain.errors.size(), 1));
  const auto [centre, half_width] = interval(plain);
  const double gap = std::max(centre - expected.high, expected.low - centre);
  if (gap > std::min(half_width.value_or(HUGE_VAL), large_gap)) {
    return PlainFinding::other_slowdown;
  }
  return gap > 0 ? PlainFinding::doubt : PlainFinding::agreement;
}

// A precise run can cost less than a plain one, since it waits for a quiet core. So only a large
// factor counts that way. It must not cost more, as it does if its clock goes on during pauses. A
// busy sibling would raise the CPU time just as much, which slices do not tell.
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
  if (workload.is_sliced()) {
    return std::ranges::min(transformed(rounds.precise, cost)) >
           1.5 * median(transformed(rounds.plain, cost));
  }
  const auto fewest_rounds =
      static_cast<double>(std::min(rounds.precise.size(), rounds.plain.size()));
  return std::min(precise_by_plain(cost), precise_by_plain(cost_for_cpu_time)) >
         1.1 + 0.6 / fewest_rounds;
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
  row.finding = compare_slowdowns(row.plain->estimates.at(CoreState::mixed).logarithm, expected);
  if (!row.is_taken_over() && (has_other_value(rounds, &Rounds::Pair::baseline, workload, metric) ||
                               has_other_value(rounds, &Rounds::Pair::variant, workload, metric))) {
    row.finding = PlainFinding::other_value;
  }
  return row;
}

WholeRuns::WholeRuns(const Workload& sliced, const Rounds& plain, const Strings& variants)
    : workload{.name = sliced.name, .metrics = {{.name = "whole run", .unit = "ms"}}} {
  const bool is_by_itself = sliced.outside_loops == WorkOutsideLoops::much;
  if (is_by_itself) {
    workload.metrics.front().name = "outside the loops";
  }
  std::map<unsigned, unsigned> round_sizes;
  for (const std::string& variant : variants) {
    for (const RunRecord* run : plain.runs_of(variant)) {
      runs.push_back(*run);
      runs.back().phase = Phase::measure;
      const double seconds = run->wall_seconds - (is_by_itself ? run->loop_seconds : 0);
      runs.back().samples = {{std::max(seconds, 1e-6) * 1000}};
      ++round_sizes[run->round];
    }
  }
  for (RunRecord& run : runs) {
    run.round_size = round_sizes[run.round];
  }
}

PlainFinding check_whole_runs(const Estimate& whole, const std::vector<CheckedRow>& loops) {
  Expected expected;
  expected.add(Estimate()); // for work that no flag reaches
  for (const CheckedRow& loop : loops) {
    expected.add(loop.counted());
  }
  expected.low = -HUGE_VAL;
  return compare_slowdowns(whole, expected);
}

} // namespace flagcost::stats
