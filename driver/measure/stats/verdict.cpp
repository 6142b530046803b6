#include "measure/stats/estimate.hpp"

#include <cmath>

namespace flagcost::stats {

Verdict verdict_of(const Interval& log_ratio, double precision) {
  if (!log_ratio.half_width) {
    return Verdict::unresolved;
  }
  const double low = std::exp(log_ratio.centre - *log_ratio.half_width);
  const double high = std::exp(log_ratio.centre + *log_ratio.half_width);
  if (low > 1) {
    return Verdict::slower;
  }
  if (high < 1) {
    return Verdict::faster;
  }
  return low >= 1 - precision && high <= 1 + precision ? Verdict::same : Verdict::unresolved;
}

bool is_precise(const Interval& log_ratio, double precision) {
  return log_ratio.half_width && *log_ratio.half_width <= std::log1p(precision);
}

bool is_settled(const Interval& log_ratio, std::size_t rounds, double precision) {
  constexpr std::size_t fewest_rounds = 10;
  if (rounds < fewest_rounds || !is_precise(log_ratio, precision)) {
    return false;
  }
  // Barely fitting within ±precision is no reason to stop either.
  const Interval with_margin{log_ratio.centre, *log_ratio.half_width * 1.4};
  const bool plainly_same = verdict_of(log_ratio, precision) == Verdict::same &&
                            verdict_of(with_margin, precision) == Verdict::same;
  return is_precise(log_ratio, precision / 2) || plainly_same ||
         std::abs(log_ratio.centre) > 2 * *log_ratio.half_width;
}

} // namespace flagcost::stats
