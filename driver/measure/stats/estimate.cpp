#include "measure/stats/estimate.hpp"

#include <boost/math/distributions/students_t.hpp>

#include <cmath>
#include <map>
#include <numeric>

namespace flagcost::stats {
namespace {

// Stopping as soon as an interval is narrow favours samples whose spread is low by chance. A plain
// 95% interval then covers less than 95%, so the quantile is that of a 97% one.
constexpr double upper_tail = 0.015;

double mean_of(std::span<const double> values) {
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

double sum_of_squares(std::span<const double> values) {
  return std::inner_product(values.begin(), values.end(), values.begin(), 0.0);
}

// The mean of what is left without the `cut` lowest and highest values.
Estimate mean_without_ends(std::span<const double> values, std::size_t cut) {
  std::vector<double> sorted(values.begin(), values.end());
  std::ranges::sort(sorted);
  const auto kept = std::span<const double>(sorted).subspan(cut, sorted.size() - 2 * cut);
  const auto count = static_cast<double>(kept.size());
  Estimate estimate{.centre = mean_of(kept), .freedom = count - 1};
  if (kept.size() > 1) {
    for (const double value : values) {
      estimate.errors.push_back(std::clamp(value, kept.front(), kept.back()));
    }
    const double winsorised_mean = mean_of(estimate.errors);
    for (double& error : estimate.errors) {
      error = (error - winsorised_mean) / std::sqrt(count * (count - 1));
    }
  }
  return estimate;
}

// When neighbouring rounds err alike, they count for less than as many independent ones.
double drift_factor(std::span<const double> errors) {
  constexpr std::size_t fewest = 10;
  constexpr double strongest = 0.8;
  const double squares = sum_of_squares(errors);
  if (errors.size() < fewest || squares == 0) {
    return 1;
  }
  const double neighbours =
      std::inner_product(errors.begin() + 1, errors.end(), errors.begin(), 0.0);
  // A short series understates its own correlation by about (1 + 3r) / n.
  const double seen = neighbours / squares;
  const double correlation =
      std::clamp(seen + (1 + 3 * seen) / static_cast<double>(errors.size()), 0.0, strongest);
  return (1 + correlation) / (1 - correlation);
}

double error_between_rounds(const Estimate& estimate) {
  const double factor = estimate.in_time_order ? drift_factor(estimate.errors) : 1;
  return std::max(std::sqrt(sum_of_squares(estimate.errors) * factor), estimate.least_error);
}

// The rounds of one layout share its luck, so they count as one.
double error_between_layouts(const Estimate& estimate) {
  if (estimate.layouts.empty()) {
    return 0;
  }
  std::vector<double> sums(std::ranges::max(estimate.layouts) + 1);
  for (std::size_t round = 0; round < estimate.errors.size(); ++round) {
    sums[estimate.layouts.at(round)] += estimate.errors[round];
  }
  const auto count = static_cast<double>(estimate.layout_count);
  return std::sqrt(sum_of_squares(sums) * count / (count - 1));
}

double random_error(const Estimate& estimate) {
  return std::max(error_between_rounds(estimate), error_between_layouts(estimate));
}

// Returns the degrees of freedom. They come from the number of layouts, unless there are enough of
// those to show that layouts make no difference. A few can agree by chance.
double freedom_of(const Estimate& estimate) {
  constexpr std::size_t many_layouts = 8;
  const bool rests_on_layouts =
      !estimate.layouts.empty() &&
      (estimate.layout_count < many_layouts || widening_by_layouts(estimate) > 1);
  return rests_on_layouts
             ? std::min(estimate.freedom, static_cast<double>(estimate.layout_count - 1))
             : estimate.freedom;
}

// The quantile is slow to compute, and most cells of a table need the same one.
double critical_value(double freedom, std::size_t comparisons) {
  thread_local std::map<std::pair<double, std::size_t>, double> known;
  const auto [entry, is_new] = known.try_emplace({freedom, comparisons});
  if (is_new) {
    entry->second = boost::math::quantile(boost::math::students_t(freedom),
                                          1 - upper_tail / static_cast<double>(comparisons));
  }
  return entry->second;
}

} // namespace

Estimate trimmed_mean(std::span<const double> values) {
  return mean_without_ends(values, values.size() / 5);
}

Estimate plain_mean(std::span<const double> values) {
  return mean_without_ends(values, 0);
}

Estimate mean_of_groups(std::span<const Estimate> groups) {
  if (groups.size() == 1) {
    return groups.front();
  }
  const std::vector<double> centres = transformed(groups, &Estimate::centre);
  double noise = 0;
  for (const auto& group : groups) {
    noise += std::max(sum_of_squares(group.errors), group.least_error * group.least_error);
  }
  Estimate estimate = plain_mean(centres);
  // A few groups can agree by chance, and the stopping rule would stop at just such a moment. So
  // the error has a floor.
  estimate.least_error = std::sqrt(noise) / static_cast<double>(centres.size());
  estimate.in_time_order = false;
  estimate.bias_allowance = mean_of(transformed(groups, &Estimate::bias_allowance));
  return estimate;
}

Estimate mean_of_dependent(std::span<const Estimate> estimates) {
  const Estimate& first = estimates.front();
  const auto count = static_cast<double>(estimates.size());
  Estimate mean{.errors = std::vector<double>(first.errors.size()),
                .freedom = first.freedom,
                .in_time_order = first.in_time_order};
  for (const auto& estimate : estimates) {
    if (!estimate.layouts.empty() &&
        (mean.layouts.empty() || estimate.layout_count < mean.layout_count)) {
      mean.layouts = estimate.layouts;
      mean.layout_count = estimate.layout_count;
    }
    mean.centre += estimate.centre / count;
    mean.least_error += estimate.least_error / count;
    mean.bias_allowance += estimate.bias_allowance / count;
    mean.freedom = std::min(mean.freedom, estimate.freedom);
    for (std::size_t unit = 0; unit < mean.errors.size(); ++unit) {
      mean.errors[unit] += estimate.errors.at(unit) / count;
    }
  }
  return mean;
}

Estimate sum_over_layouts(std::span<const Estimate> estimates) {
  Estimate sum;
  bool has_interval = true;
  for (const Estimate& estimate : estimates) {
    sum.centre += estimate.centre;
    sum.freedom += estimate.freedom;
    has_interval = has_interval && estimate.freedom > 0;
    sum.least_error = std::hypot(sum.least_error, estimate.least_error);
    sum.bias_allowance += estimate.bias_allowance;
    append(sum.errors, estimate.errors);
    append(sum.layouts, estimate.layouts);
    sum.layout_count = std::max(sum.layout_count, estimate.layout_count);
  }
  if (sum.layouts.size() != sum.errors.size()) {
    sum.layouts.clear();
  }
  sum.freedom = has_interval ? sum.freedom : 0;
  return sum;
}

Estimate scaled(Estimate estimate, double factor) {
  estimate.centre *= factor;
  estimate.least_error *= std::abs(factor);
  estimate.bias_allowance *= std::abs(factor);
  for (double& error : estimate.errors) {
    error *= factor;
  }
  return estimate;
}

double standard_error(const Estimate& estimate) {
  return std::hypot(random_error(estimate), estimate.bias_allowance);
}

Interval interval(const Estimate& estimate) {
  return sum_of_independent({&estimate, 1});
}

double widening_by_layouts(const Estimate& estimate) {
  const double between_rounds = error_between_rounds(estimate);
  return between_rounds > 0 ? error_between_layouts(estimate) / between_rounds : 1;
}

Interval sum_of_independent(std::span<const Estimate> estimates, std::size_t comparisons) {
  Interval result;
  double variance = 0;
  double random_variance = 0;
  double inverse_freedom = 0; // Welch and Satterthwaite
  bool has_interval = true;
  for (const auto& estimate : estimates) {
    result.centre += estimate.centre;
    const double part = std::pow(random_error(estimate), 2);
    random_variance += part;
    variance += part + std::pow(estimate.bias_allowance, 2);
    has_interval = has_interval && estimate.freedom > 0;
    inverse_freedom += has_interval ? part * part / freedom_of(estimate) : 0;
  }
  if (has_interval) {
    result.half_width =
        critical_value(inverse_freedom == 0 ? HUGE_VAL : variance * variance / inverse_freedom,
                       comparisons) *
        std::sqrt(variance);
  }
  // Among many cells, some have a few rounds that agree by chance. The allowances then make up most
  // of the variance, and would hide how little is known of the rest.
  if (has_interval && comparisons > 1 && inverse_freedom > 0) {
    const double freedom = random_variance * random_variance / inverse_freedom;
    result.half_width = std::max(*result.half_width,
                                 critical_value(freedom, comparisons) * std::sqrt(random_variance));
  }
  return result;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

} // namespace flagcost::stats
