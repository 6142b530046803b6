#pragma once

// Turns the rounds of one row into a slowdown. docs/method.md gives the reasoning.

#include "base/model/study.hpp"
#include "measure/stats/estimate.hpp"

namespace flagcost::stats {

// The logarithm of a variant's cost divided by its baseline's, in one round.
struct LogRatio {
  double value = 0;
  unsigned layout = 0;
  double resolution = 0;    // the relative step in which the two values were printed
  double baseline_cost = 0; // is 0 if the value is a cost by itself
};

struct RatioEstimate : Estimate {
  // How far the ratio of the total costs lies above that of a typical round, as a logarithm.
  double trimmed_away = 0;
  bool is_of_totals = false; // that is too far to be noise, so nothing was trimmed
};

// `rounds` is not empty.
RatioEstimate estimate_log_ratio(std::span<const LogRatio> rounds,
                                 Estimator estimator = Estimator::current);

// A flag's share of the slower build's time. Whatever depends on the state of the core moves a
// slowdown in proportion to this.
double share_of_time(double log_ratio);

// Whether so much was trimmed that further rounds should show whether it was noise.
bool may_have_trimmed_cost(const RatioEstimate& estimate);

std::size_t count_layouts(std::span<const LogRatio> rounds);

} // namespace flagcost::stats
