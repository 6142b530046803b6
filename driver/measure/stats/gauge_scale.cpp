#include "measure/stats/gauge_scale.hpp"

#include <algorithm>

namespace flagcost::stats {

CoreState GaugeScale::judge(double width) {
  constexpr std::size_t readings_per_outlier = 200;
  constexpr std::size_t readings_between_updates = 256;
  // A busy hardware thread typically takes a third of the width.
  constexpr double shared_margin = 1.12;
  const double bin = std::min(width * bins_per_addition, static_cast<double>(_counts.size() - 1));
  ++_counts.at(static_cast<std::size_t>(bin));
  ++_readings;
  if (_readings % readings_between_updates == 0 || _readings < readings_between_updates) {
    std::size_t best = _counts.size() - 1;
    for (std::size_t above = _counts[best]; above <= _readings / readings_per_outlier;) {
      above += _counts[--best];
    }
    _best_width = static_cast<double>(best) / bins_per_addition;
  }
  const double quiet_width = std::max(_best_width, _least_quiet_width * quiet_margin);
  if (width * shared_margin < quiet_width) {
    return CoreState::shared;
  }
  // A reading far above the best width is faulty, and one a little below it fits neither state.
  return width * quiet_margin >= quiet_width && width <= quiet_width * quiet_margin
             ? CoreState::quiet
             : CoreState::mixed;
}

// A reading that took over three times as long as the best was interrupted: a busy hardware thread
// does not slow it that much. Those over fifty times as long are left out, because most runs meet
// no such interruption.
double GaugeScale::interrupted_share() const {
  double lost_readings = 0;
  for (std::size_t bin = 0; bin < _counts.size(); ++bin) {
    const double length = _best_width * bins_per_addition / (static_cast<double>(bin) + 0.5);
    lost_readings +=
        length > 3 && length < 50 ? static_cast<double>(_counts.at(bin)) * (length - 1) : 0;
  }
  return lost_readings / std::max(static_cast<double>(_readings) + lost_readings, 1.0);
}

} // namespace flagcost::stats
