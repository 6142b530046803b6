#include "measure/methods/advice.hpp"

#include <cmath>

namespace flagcost::measure {

std::string remedy_for(const Shortfall& shortfall, const MeasureSettings& settings) {
  constexpr double longest_wait_minutes = 10;
  if (settings.layouts > 1) {
    return "Leave out --layouts, so that more can be drawn, or use more --max-time";
  }
  // An interval narrows with the square root of the time.
  const double minutes = shortfall.seconds / 60;
  const double needed = minutes * std::pow(shortfall.widest / std::log1p(settings.precision), 2);
  if (needed <= longest_wait_minutes) {
    return fmt::format("It would take about --max-time {:.0f}m (--resume keeps these samples)",
                       std::ceil(needed));
  }
  Strings remedies;
  if (!shortfall.has_short_runs) {
    remedies.emplace_back("give the program less input, so that there are more rounds");
    remedies.emplace_back("cut it into slices with flagcost.h");
  }
  remedies.emplace_back(shortfall.lacks_state ? "choose another core with --cpu"
                                              : "use a quieter machine (see `flagcost doctor`)");
  if (minutes < longest_wait_minutes / 2) {
    const double reachable =
        std::expm1(shortfall.widest * std::sqrt(minutes / longest_wait_minutes));
    remedies.push_back(fmt::format("settle for --precision {:g}% --max-time {:g}m",
                                   std::ceil(reachable * 1000) / 10, longest_wait_minutes));
  }
  return "More time alone would not do: " + join(remedies, ", or ");
}

} // namespace flagcost::measure
