#include "results/compare/tuning.hpp"

namespace flagcost::compare {
namespace {

// Optimisation speeds up unhardened code too. So the mitigation has become cheaper only if it costs
// less against the faster of the two baselines than it did before, by a clear margin.
std::optional<double> share_won_back(const TuningOutcome& outcome) {
  const Slowdown& before = outcome.before.value();
  const Slowdown left =
      std::ranges::max(outcome.after.value(), outcome.remaining.value(), {}, &Slowdown::ratio);
  const Slowdown change = quotient(left, before, 0).value();
  if (before.verdict != stats::Verdict::slower || before.ratio < 1 + least_worth_tuning ||
      change.verdict != stats::Verdict::faster || change.ratio > 1 - least_worth_tuning) {
    return std::nullopt;
  }
  return std::min((before.ratio - left.ratio) / (before.ratio - 1), 1.0);
}

} // namespace

std::optional<TuningOutcome> tuning_of(const Table& table) {
  const Tuning& tuning = table.study.tuning;
  const auto variant = table.column_named(tuning.variant);
  const auto tuned = table.column_named(tuning.tuned_variant);
  const auto tuned_baseline = table.column_named(tuning.tuned_baseline);
  // The plain baseline is the first column, unless --baseline has put another before it.
  if (variant != 1 || (!tuning.tuned_variant.empty() && !(tuned && tuned_baseline))) {
    return std::nullopt;
  }
  TuningOutcome outcome{.before = table.geomeans[1]};
  if (tuned && tuned_baseline) {
    const double precision = table.study.settings.precision;
    outcome.after = table.geomeans[*tuned];
    outcome.remaining = quotient(outcome.after, table.geomeans[*tuned_baseline], precision);
    const auto change = quotient(outcome.after, outcome.before, precision);
    outcome.is_confirmed = change && change->verdict == stats::Verdict::faster;
    outcome.audit = table.subtables.front().builds[*tuned].audit;
  }
  if (outcome.is_confirmed && outcome.before && outcome.remaining) {
    outcome.won_back = share_won_back(outcome);
  }
  return outcome;
}

// Among many rows some seem faster by chance, so a row must be so by a margin.
bool is_faster_than(const Table& table, std::size_t column, std::size_t other) {
  constexpr double least_gain_of_row = 0.01;
  const auto mean = quotient(table.geomeans[column], table.geomeans[other], 0);
  return mean && mean->ratio < 1 &&
         (mean->verdict == stats::Verdict::faster ||
          std::ranges::any_of(
              table.rows(),
              [&](const auto& row) {
                const auto& cells = row.second.cells;
                const auto own = quotient(cells[column].slowdown, cells[other].slowdown, 0);
                return own && own->interval && own->interval->second < 1 - least_gain_of_row;
              }));
}

} // namespace flagcost::compare
