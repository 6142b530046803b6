#include "stats/log_ratio.hpp"

#include <cmath>
#include <numeric>
#include <set>

namespace flagcost::stats {
namespace {

// The numbers of the rounds, in groups.
using Groups = std::map<unsigned, std::vector<std::size_t>>;

Groups group_by(std::span<const LogRatio> rounds,
                const std::function<unsigned(unsigned)>& key_of_layout) {
  Groups groups;
  for (std::size_t number = 0; number < rounds.size(); ++number) {
    groups[key_of_layout(rounds[number].layout)].push_back(number);
  }
  return groups;
}

std::vector<LogRatio> rounds_in(const std::vector<std::size_t>& group,
                                std::span<const LogRatio> rounds) {
  return transformed(group, [&](std::size_t number) { return rounds[number]; });
}

Estimate trimmed_mean_of(std::span<const LogRatio> rounds) {
  return trimmed_mean(transformed(rounds, &LogRatio::value));
}

Estimate typical_in_format_3(std::span<const LogRatio> rounds) {
  const Groups layouts = group_by(rounds, std::identity());
  return mean_of_groups(transformed(std::views::values(layouts), [&](const auto& group) {
    return trimmed_mean_of(rounds_in(group, rounds));
  }));
}

Estimate with_layouts(Estimate estimate, std::span<const LogRatio> rounds, std::size_t groups) {
  if (const std::size_t count = count_layouts(rounds); count > groups && !estimate.errors.empty()) {
    estimate.layouts = transformed(rounds, &LogRatio::layout);
    estimate.layout_count = static_cast<double>(count);
    estimate.layout_freedom = static_cast<double>(count - groups);
  }
  return estimate;
}

// The places in a cache line differ from each other, but their mean has no luck in it, as all four
// are measured. So each gets a trimmed mean of its own, once it has enough rounds to trim.
Estimate typical_round(std::span<const LogRatio> rounds) {
  constexpr std::size_t fewest_rounds = 5;
  Groups places = group_by(rounds, place_in_cache_line);
  const auto has_enough = [&](const std::vector<std::size_t>& group) {
    return group.size() >= fewest_rounds && count_layouts(rounds_in(group, rounds)) > 1;
  };
  if (std::ranges::count_if(std::views::values(places), has_enough) < places_in_cache_line) {
    return with_layouts(trimmed_mean_of(rounds), rounds, 1);
  }
  Estimate mean{.errors = std::vector<double>(rounds.size())};
  for (const auto& [place, group] : places) {
    const Estimate own =
        scaled(trimmed_mean_of(rounds_in(group, rounds)), 1.0 / places_in_cache_line);
    mean.centre += own.centre;
    mean.freedom += own.freedom;
    for (std::size_t index = 0; index < group.size(); ++index) {
      mean.errors[group[index]] = own.errors[index];
    }
  }
  return with_layouts(mean, rounds, places_in_cache_line);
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
  return with_layouts(estimate, rounds, 1);
}

// The two estimates weigh the rounds differently, which alone parts them by a little of the effect.
bool exceeds(double difference, double least, double centre) {
  return std::abs(difference) > least + 0.05 * share_of_time(centre);
}

// Noise hits both sides alike, so it leaves the totals near the typical round. If it does not, some
// runs of one side are slow, and that is part of the cost.
RatioEstimate typical_or_totals(std::span<const LogRatio> rounds) {
  constexpr double standard_errors = 2.5;
  constexpr double least_difference = 0.005;
  constexpr double large_difference = 0.1;
  const Estimate typical = typical_round(rounds);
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
