#include "results/compare/resources.hpp"

#include <cmath>

namespace flagcost::compare {
namespace {

using Pairs = std::vector<stats::Rounds::Pair>;
using SideOfPair = const RunRecord* stats::Rounds::Pair::*;

// The wall time of a run that was paused is of no use, so the row of its time stands for it.
// Without such a row, only runs on several cores are known not to have been paused.
std::optional<Slowdown> parting_cpu_slowdown_of_part(const Study& study, const Workload& workload,
                                                     const Pairs& pairs) {
  constexpr double least_difference = 0.03;
  const auto& metrics = workload.metrics;
  const auto time = std::ranges::find(metrics, "", &Metric::pattern);
  if (workload.is_sliced() || (time == metrics.end() && workload.run.cpus == 1)) {
    return std::nullopt;
  }
  const auto wall_seconds = [&](const RunRecord& run) {
    const auto row = static_cast<std::size_t>(time - metrics.begin());
    return time == metrics.end() ? run.wall_seconds : run.samples.at(row).value;
  };
  // A suite does less work in a slower build, so its own times stand for the length of its run.
  const auto log_length = [&](const RunRecord& run) {
    const auto logs =
        transformed(run.samples, [](const Sample& one) { return std::log(one.value); });
    return workload.is_suite() ? stats::plain_mean(logs).centre : std::log(wall_seconds(run));
  };
  std::vector<stats::LogRatio> cpu;
  std::vector<stats::LogRatio> excess;
  for (const auto& [base, own] : pairs) {
    excess.push_back({std::log(own->cpu_seconds / base->cpu_seconds) -
                          std::log(wall_seconds(*own) / wall_seconds(*base)),
                      own->layout});
    cpu.push_back({excess.back().value + log_length(*own) - log_length(*base), own->layout});
    if (!std::isfinite(cpu.back().value)) {
      return std::nullopt;
    }
  }
  const Estimator estimator = study.settings.estimator;
  const auto [centre, half_width] = stats::interval(stats::estimate_log_ratio(excess, estimator));
  if (std::abs(centre) < std::max(least_difference, half_width.value_or(HUGE_VAL))) {
    return std::nullopt;
  }
  return slowdown_of(stats::interval(stats::estimate_log_ratio(cpu, estimator)),
                     study.settings.precision);
}

std::vector<double> peaks_of(const Pairs& pairs, SideOfPair side) {
  return transformed(pairs,
                     [&](auto& pair) { return static_cast<double>((pair.*side)->peak_kib); });
}

// A suite's benchmarks run for a set time, so a slower build makes fewer iterations. Their memory
// cannot be compared if it grows with each one, which shows in the longer, plain runs.
bool grows_with_iterations(const stats::PairedRounds& part) {
  constexpr double notable_growth = 1.2;
  const auto grows = [&](SideOfPair side) {
    return stats::median(peaks_of(part.plain, side)) >
           notable_growth * stats::median(peaks_of(part.precise, side));
  };
  return !part.plain.empty() &&
         (grows(&stats::Rounds::Pair::baseline) || grows(&stats::Rounds::Pair::variant));
}

// The rounds of the part that takes the most, which need not be the same one for both sides.
Pairs hungriest(const PartRounds& parts, SideOfPair side) {
  return std::ranges::max(
             parts, {}, [&](auto& part) { return std::ranges::max(peaks_of(part.precise, side)); })
      .precise;
}

} // namespace

std::optional<Slowdown> parting_cpu_slowdown(const Study& study, const Workload& workload,
                                             const PartRounds& parts) {
  std::optional<Slowdown> worst;
  for (const stats::PairedRounds& part : parts) {
    const auto own = parting_cpu_slowdown_of_part(study, workload, part.precise);
    worst = own && (!worst || own->ratio > worst->ratio) ? own : worst;
  }
  return worst;
}

std::optional<Slowdown> memory_growth(const Study& study, const Workload& workload,
                                      const PartRounds& parts) {
  if (parts.empty() || (workload.is_suite() && std::ranges::any_of(parts, grows_with_iterations))) {
    return std::nullopt;
  }
  const Pairs of_baseline = hungriest(parts, &stats::Rounds::Pair::baseline);
  const Pairs of_variant = hungriest(parts, &stats::Rounds::Pair::variant);
  std::vector<stats::LogRatio> ratios;
  for (std::size_t round = 0; round < std::min(of_baseline.size(), of_variant.size()); ++round) {
    const RunRecord& base = *of_baseline[round].baseline;
    const RunRecord& own = *of_variant[round].variant;
    if (base.peak_kib <= 0 || own.peak_kib <= 0) {
      return std::nullopt;
    }
    ratios.push_back(
        {std::log(static_cast<double>(own.peak_kib) / static_cast<double>(base.peak_kib)),
         own.layout});
  }
  return slowdown_of(stats::interval(stats::estimate_log_ratio(ratios)), study.settings.precision);
}

} // namespace flagcost::compare
