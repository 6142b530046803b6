#include "measure/stats/log_ratio.hpp"

#include <cmath>
#include <numeric>
#include <set>

namespace flagcost::stats {
namespace {

Estimate typical_in_format_3(std::span<const LogRatio> rounds) {
  std::map<unsigned, std::vector<double>> by_layout;
  for (const auto& round : rounds) {
    by_layout[round.layout].push_back(round.value);
  }
  return mean_of_groups(transformed(std::views::values(by_layout), trimmed_mean));
}

// Notes each round's layout in the estimate. A layout moves whole objects, so the functions within
// one keep their distances, and a small error is added for the luck of those. A number that never
// varies, such as a count, gets none.
Estimate with_layouts(Estimate estimate, std::span<const LogRatio> rounds) {
  constexpr double luck_within_objects = 0.0015;
  if (const std::size_t count = count_layouts(rounds); count > 1) {
    estimate.layouts = transformed(rounds, &LogRatio::layout);
    estimate.layout_count = count;
    const auto [lowest, highest] = std::ranges::minmax(rounds, {}, &LogRatio::value);
    estimate.bias_allowance = lowest.value < highest.value ? luck_within_objects : 0;
  }
  return estimate;
}

// A round's error is its share of the variant's total, less its share of the baseline's.
Estimate ratio_of_totals(std::span<const LogRatio> rounds) {
  const auto own = transformed(
      rounds, [](const LogRatio& round) { return round.baseline_cost * std::exp(round.value); });
  const auto base = transformed(rounds, &LogRatio::baseline_cost);
  const double own_total = std::reduce(own.begin(), own.end());
  const double base_total = std::reduce(base.begin(), base.end());
  const auto count = static_cast<double>(rounds.size());
  Estimate estimate{.centre = std::log(own_total / base_total), .freedom = count - 1};
  for (std::size_t number = 0; number < rounds.size(); ++number) {
    estimate.errors.push_back((own[number] / own_total - base[number] / base_total) *
                              std::sqrt(count / (count - 1)));
  }
  return with_layouts(estimate, rounds);
}

// Returns whether the ratio of totals and the typical round differ by more than `least`. They weigh
// the rounds differently, so a twentieth of the effect is allowed on top.
bool exceeds(double difference, double least, double centre) {
  return std::abs(difference) > least + 0.05 * share_of_time(centre);
}

// Returns the trimmed mean of the rounds, or else the ratio of the total costs. Noise slows both
// sides equally often, so the two normally agree. If they do not, one side has slow runs that the
// other lacks. Those are part of the cost, and must not be trimmed.
RatioEstimate typical_or_totals(std::span<const LogRatio> rounds) {
  constexpr double standard_errors = 2.5;
  constexpr double least_difference = 0.005;
  constexpr double large_difference = 0.1;
  const Estimate typical =
      with_layouts(trimmed_mean(transformed(rounds, &LogRatio::value)), rounds);
  if (typical.errors.empty() || rounds.front().baseline_cost <= 0) {
    return {typical};
  }
  const Estimate totals = ratio_of_totals(rounds);
  const double difference = totals.centre - typical.centre;
  double variance = 0;
  for (std::size_t number = 0; number < rounds.size(); ++number) {
    variance += std::pow(totals.errors[number] - typical.errors[number], 2);
  }
  const bool is_cost =
      exceeds(difference,
              std::clamp(standard_errors * std::sqrt(variance), least_difference, large_difference),
              typical.centre);
  return {is_cost ? totals : typical, difference, is_cost};
}

} // namespace

RatioEstimate estimate_log_ratio(std::span<const LogRatio> rounds, Estimator estimator) {
  RatioEstimate estimate = estimator == Estimator::format_3
                               ? RatioEstimate{typical_in_format_3(rounds)}
                               : typical_or_totals(rounds);
  double resolution = 0;
  for (const auto& round : rounds) {
    resolution += round.resolution / static_cast<double>(rounds.size());
  }
  // If runs scatter less than the last printed digit, rounding does not average out, so the error
  // gets a floor.
  const auto& errors = estimate.errors;
  const double squares = std::inner_product(errors.begin(), errors.end(), errors.begin(), 0.0);
  if (std::sqrt(squares * (estimate.freedom + 1)) < resolution) {
    // This is the standard deviation of the difference of two uniform rounding errors.
    estimate.least_error = std::max(estimate.least_error, resolution / std::sqrt(6.0));
  }
  return estimate;
}

double share_of_time(double log_ratio) {
  return -std::expm1(-std::abs(log_ratio));
}

bool may_have_trimmed_cost(const RatioEstimate& estimate) {
  constexpr double notable_difference = 0.02;
  return !estimate.is_of_totals &&
         exceeds(estimate.trimmed_away, notable_difference, estimate.centre);
}

std::size_t count_layouts(std::span<const LogRatio> rounds) {
  const auto layouts = transformed(rounds, &LogRatio::layout);
  return std::set(layouts.begin(), layouts.end()).size();
}

} // namespace flagcost::stats
