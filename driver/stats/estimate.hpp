#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

// The estimator and its intervals. docs/method.md gives the reasoning.
namespace flagcost::stats {

// The logarithm of a variant's cost divided by its baseline's, in one round.
struct LogRatio {
  double value = 0;
  unsigned layout = 0;
  double resolution = 0; // the relative step in which the two values were printed
};

struct Estimate {
  double centre = 0;
  // The error that each independent unit, a round or a layout, contributes. Their squares add up to
  // the variance. They are kept apart so that rows from the same runs can be averaged correctly.
  std::vector<double> errors;
  double freedom = 0;     // degrees of freedom; if 0, the data allow no interval
  double least_error = 0; // the standard error that is left however well the units agree
  bool in_time_order = true;
};

struct Interval {
  double centre = 0;
  std::optional<double> half_width; // of the 95% interval
};

// The 20% trimmed mean, with the errors of Tukey and McLaughlin. `values` is not empty.
Estimate trimmed_mean(std::span<const double> values);

Estimate plain_mean(std::span<const double> values);

// The mean of groups, such as layouts or boots, with the error between them. That is never taken
// to be below the noise within them.
Estimate mean_of_groups(std::span<const Estimate> groups);

// The trimmed mean of the rounds. With several layouts, it is the mean of each layout's trimmed
// mean, with the error between the layouts.
Estimate estimate_log_ratio(std::span<const LogRatio> rounds);

// The mean of estimates that come from the same rounds, such as the rows of one workload.
Estimate mean_of_dependent(std::span<const Estimate> estimates);

Estimate scaled(Estimate estimate, double factor);

double standard_error(const Estimate& estimate);
Interval interval(const Estimate& estimate);

// The interval for a sum of estimates from separate runs, such as those of different workloads.
Interval sum_of_independent(std::span<const Estimate> estimates);

double median(std::vector<double> values);

} // namespace flagcost::stats
