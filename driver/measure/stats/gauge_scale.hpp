#pragma once

#include "base/model/core_state.hpp"

#include <cstddef>

namespace flagcost::stats {

// Tells the state of a core from its width: the additions that the gauge completes per cycle. It
// learns the width of the quiet core from the readings, as the best that is more than an outlier.
class GaugeScale {
public:
  // A quiet reading is within this factor of the best width.
  static constexpr double quiet_margin = 1.05;

  explicit GaugeScale(double least_quiet_width) : _least_quiet_width(least_quiet_width) {}

  // Adds a reading to what is known, and returns its state.
  CoreState judge(double width);
  double best_width() const { return _best_width; }
  std::size_t readings() const { return _readings; }
  // The share of the readings' time that short interruptions took, such as the timer's.
  double interrupted_share() const;

private:
  static constexpr double bins_per_addition = 100;

  std::array<std::size_t, 1200> _counts{}; // of the readings, by width
  std::size_t _readings = 0;
  double _least_quiet_width;
  double _best_width = 0;
};

} // namespace flagcost::stats
