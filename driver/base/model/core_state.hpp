#pragma once

// A core has two hardware threads on most processors. What a flag costs depends on whether the
// other one, the sibling, is busy. A gauge tells which it is; docs/method.md explains how.

#include "base/support/enum_names.hpp"

namespace flagcost {

// `mixed` is neither state alone: both in turn, or something in between.
enum class CoreState : std::uint8_t { quiet, shared, mixed };

constexpr auto enum_names(CoreState /*type*/) {
  return std::array{"quiet", "shared", "mixed"};
}

inline constexpr std::array pure_states{CoreState::quiet, CoreState::shared};

constexpr CoreState other_than(CoreState state) {
  return state == CoreState::shared ? CoreState::quiet : CoreState::shared;
}

// Some passes of a loop of flagcost.h, timed between two readings of the gauge.
struct Slice {
  double seconds = 0; // for each pass
  double cycles = 0;  // the same, by the core's clock at that moment
  bool counts = true; // is false if the slice only served to warm up caches and predictors
  CoreState state = CoreState::mixed;
  double work_cycles = cycles; // what its work takes, as far as the variant's other runs tell
  double fewest_cycles = 0;    // that it has taken in any of the variant's runs
};

// What the gauge read during one run.
struct GaugeRecord {
  double quiet_share = 0;  // of the time, including that in which the run was held back
  double load = 0;         // the share of the time in which it ran with a busy sibling
  double best_width = 0;   // additions per cycle, in the best state that had been seen by then
  double gigahertz = 0;    // the core's mean clock
  double work_seconds = 0; // the time in which it was neither paused nor held back
};

} // namespace flagcost
