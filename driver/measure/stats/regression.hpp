#pragma once

#include <span>
#include <vector>

namespace flagcost::stats {

// Something that moves a series of values, such as the share of each run with a busy sibling.
struct Influence {
  std::vector<double> amounts; // one for each value; 0 is the amount to correct to
  double likely_slope = 0;     // what is known before the data: a slope of about this,
  double slope_doubt = 0;      // with this standard deviation
};

struct Correction {
  std::vector<double> shifts; // what to add to each value
  double variance = 0;        // of the mean shift
  double used_freedom = 0;    // how many degrees of freedom the slopes took from the values
};

// Fits the values to the influences by ridge regression, and returns how to take those out. Where
// the values say little about a slope, it stays near the likely one and its doubt remains.
Correction correction_for(std::span<const double> values, std::span<const Influence> influences);

} // namespace flagcost::stats
