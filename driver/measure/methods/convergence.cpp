#include "measure/methods/convergence.hpp"

#include <cmath>

namespace flagcost::measure {
namespace {

// Returns whether a gate's verdict on this estimate is beyond doubt. The margin pays for looking
// after every round, and for the gate's correction for many cells.
bool is_clear_of_budget(const stats::StateEstimate& shown, const MeasureSettings& settings) {
  constexpr std::size_t fewest_rounds = 10;
  constexpr double half_widths = 2.5;
  const auto [centre, half_width] = stats::interval(shown.logarithm);
  return settings.budget && shown.round_indexes.size() >= fewest_rounds &&
         std::abs(centre - std::log1p(*settings.budget)) >
             half_widths * half_width.value_or(HUGE_VAL);
}

// Returns whether the estimate is settled.
bool add_estimate(Convergence& convergence, stats::StateEstimate shown,
                  const MeasureSettings& settings) {
  const double precision = settings.precision;
  if (is_clear_of_budget(shown, settings) && !stats::may_have_trimmed_cost(shown.logarithm)) {
    return true;
  }
  constexpr double clear_widening = 1.25;
  constexpr double overwhelming_widening = 3; // endless rounds would take 6% off the interval
  const double reach = stats::interval(shown.logarithm).half_width.value_or(0);
  shown.logarithm.bias_allowance = 0; // more rounds would not shrink it
  const auto interval = stats::interval(shown.logarithm);
  const bool is_precise = stats::is_settled(interval, shown.round_indexes.size(), precision);
  const double widening = stats::widening_by_layouts(shown.logarithm);
  const bool may_hide_cost = stats::may_have_trimmed_cost(shown.logarithm);
  convergence.needs_rounds |= may_hide_cost || (!is_precise && widening < overwhelming_widening);
  if (interval.half_width.value_or(0) >= convergence.widest) {
    convergence.widest = interval.half_width.value_or(0);
    convergence.widest_shown = reach;
    convergence.is_too_wide = !stats::is_settled(interval, SIZE_MAX, precision);
    convergence.needs_layouts = !is_precise && widening > clear_widening;
  }
  return is_precise && !may_hide_cost;
}

double scatter_of(const stats::ByState& found) {
  stats::Estimate estimate = found.estimates.at(CoreState::mixed).logarithm;
  estimate.bias_allowance = 0;
  return stats::standard_error(estimate) * std::sqrt(static_cast<double>(estimate.errors.size()));
}

void add_row(Convergence& convergence, const stats::CheckedRow& row,
             const MeasureSettings& settings) {
  constexpr double large_effect = 0.05;
  const CoreState state = row.counted().nearest_to(settings.core);
  const stats::StateEstimate& shown = row.counted().estimates.at(state);
  (row.is_taken_over() ? convergence.is_plain_settled : convergence.is_settled) &=
      add_estimate(convergence, shown, settings);
  convergence.is_plain_settled &= row.finding != stats::PlainFinding::doubt;
  const double effect = std::abs(shown.logarithm.centre);
  convergence.has_large_effect |= effect > large_effect;
  convergence.is_clearly_large |=
      !row.is_taken_over() && effect - 3 * stats::standard_error(shown.logarithm) > large_effect;
  convergence.is_inflated |= row.short_run_excess > 1.1;
  convergence.scatter = std::max(convergence.scatter, scatter_of(row.precise));
  convergence.plain_scatter =
      std::max(convergence.plain_scatter, row.plain ? scatter_of(*row.plain) : 0);
  if (row.counted().is_sortable && settings.core != CoreState::mixed) {
    const double useful =
        state == settings.core ? static_cast<double>(shown.round_indexes.size()) : 0;
    convergence.useful_share =
        std::min(convergence.useful_share, useful / static_cast<double>(convergence.rounds));
  }
}

void add_outside_work(Convergence& convergence, const stats::Rounds& plain, const Variant& variant,
                      const Workload& workload, const std::vector<stats::CheckedRow>& loops,
                      const MeasureSettings& settings) {
  for (const auto& work :
       stats::outside_work_of(workload, plain, distinct({variant.name, variant.baseline}))) {
    const auto shown = work.estimate(variant.name, variant.baseline);
    if (!shown) {
      return;
    }
    const stats::PlainFinding finding = work.check(shown->logarithm, loops);
    if (work.is_always_a_row || finding > stats::PlainFinding::doubt) {
      convergence.is_plain_settled &= add_estimate(convergence, *shown, settings);
      return;
    }
    convergence.is_plain_settled &= finding != stats::PlainFinding::doubt;
  }
}

} // namespace

Convergence convergence_of(const RoundsSoFar& rounds, const Variant& variant,
                           const Workload& workload, const MeasureSettings& settings) {
  const stats::PairedRounds pairs{rounds.precise.pairs_of(variant.name, variant.baseline),
                                  rounds.plain.pairs_of(variant.name, variant.baseline)};
  Convergence convergence{.rounds = pairs.precise.size(),
                          .plain_rounds = pairs.plain.size(),
                          .is_settled = !pairs.precise.empty()};
  if (pairs.precise.empty()) {
    return convergence;
  }
  convergence.method = pairs.precise.back().variant->method;
  std::vector<stats::CheckedRow> rows;
  for (std::size_t metric = 0; metric < workload.metrics.size(); ++metric) {
    if (!stats::has_values(pairs.precise, metric) || !stats::has_values(pairs.plain, metric)) {
      continue;
    }
    add_row(convergence,
            rows.emplace_back(stats::check_row(pairs, workload, metric, settings.estimator)),
            settings);
  }
  add_outside_work(convergence, rounds.plain, variant, workload, rows, settings);
  return convergence;
}

} // namespace flagcost::measure
