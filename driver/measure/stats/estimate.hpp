#pragma once

// The estimator and its intervals. docs/method.md gives the reasoning.

#include "base/support/enum_names.hpp"

#include <cstddef>
#include <cstdint>
#include <span>

namespace flagcost::stats {

struct Estimate {
  double centre = 0;
  // The error that each independent unit, a round or a layout, contributes. Their squares add up to
  // the variance. They are kept apart so that rows from the same runs can be averaged correctly.
  std::vector<double> errors;
  double freedom = 0;     // degrees of freedom; if 0, the data allow no interval
  double least_error = 0; // the standard error that is left however well the units agree
  bool in_time_order = true;
  double bias_allowance = 0; // a further standard error, which all units share and so cannot show

  // If the rounds have several layouts: that of each error, and how many different ones there are.
  std::vector<unsigned> layouts;
  std::size_t layout_count = 0;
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

// The mean of estimates that come from the same rounds, such as the rows of one workload.
Estimate mean_of_dependent(std::span<const Estimate> estimates);

// The sum of estimates that have rounds of their own but the same layouts, such as the parts of a
// suite. A layout's luck is often alike in all of them, so their errors are added layout by layout.
Estimate sum_over_layouts(std::span<const Estimate> estimates);

Estimate scaled(Estimate estimate, double factor);

double standard_error(const Estimate& estimate);
Interval interval(const Estimate& estimate);
// How many times as large the error is between the layouts as between the rounds.
double widening_by_layouts(const Estimate& estimate);

// The interval for a sum of estimates from separate runs, such as those of different workloads. If
// there are several `comparisons`, it is so wide that all their intervals hold at once.
Interval sum_of_independent(std::span<const Estimate> estimates, std::size_t comparisons = 1);

double median(std::vector<double> values);

// What the interval of a log ratio says about a variant.
enum class Verdict : std::uint8_t { slower, faster, same, identical, unresolved };

constexpr auto enum_names(Verdict /*type*/) {
  return std::array{"slower", "faster", "same", "identical", "unresolved"};
}

// `precision` is a fraction, such as 0.01.
Verdict verdict_of(const Interval& log_ratio, double precision);

bool is_precise(const Interval& log_ratio, double precision);

// The stopping rule. The interval must be precise, and one of three things must hold: the verdict
// is `same` with a margin, the interval is far from no difference, or it is twice as precise as
// asked, which leaves no room for `unresolved`. An interval that barely excludes 1 does not stop
// the measuring, so checking after every round does not hunt for a difference.
bool is_settled(const Interval& log_ratio, std::size_t rounds, double precision);

} // namespace flagcost::stats
