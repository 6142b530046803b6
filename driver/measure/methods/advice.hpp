#pragma once

#include "base/model/study.hpp"

namespace flagcost::measure {

// How the measuring of a workload fell short of the precision that was asked for.
struct Shortfall {
  double seconds = 0;       // that were spent on it
  double widest = 0;        // the half-width of its widest interval, as a logarithm
  bool lacks_state = false; // the core was too seldom in the state that was asked for
  bool has_short_runs = false;
};

// Says what would give the precision. It names a longer time only if someone would wait for it.
std::string remedy_for(const Shortfall& shortfall, const MeasureSettings& settings);

} // namespace flagcost::measure
