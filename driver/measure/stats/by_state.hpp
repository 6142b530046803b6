#pragma once

// Estimates one row for each state of the core. Sliced runs are sorted by state, and whole runs are
// corrected to it. docs/method.md gives the reasoning.

#include "measure/stats/rounds.hpp"

namespace flagcost::stats {

struct StateEstimate {
  RatioEstimate logarithm;                // above zero is worse, whichever way the metric points
  std::vector<std::size_t> round_indexes; // of the rounds that it rests on
};

// A pure state is left out if the rounds say too little about it. `mixed` is always there: it has
// all rounds as they were measured.
struct ByState {
  std::map<CoreState, StateEstimate> estimates;
  bool is_gauged = false;   // if not, nothing is known about the state
  bool is_sortable = false; // some slices have a state, so more rounds may bring the other

  // Returns the state to show: the wanted one if it is there, else the other one if nearly all
  // rounds have it, else `mixed`.
  CoreState nearest_to(CoreState wanted) const;
};

// The variant's cost divided by the baseline's. `pairs` is not empty.
ByState ratio_by_state(const std::vector<Rounds::Pair>& pairs, const Workload& workload,
                       std::size_t metric, Estimator estimator = Estimator::current);

// The cost itself. `runs` is not empty.
ByState cost_by_state(const std::vector<const RunRecord*>& runs, const Workload& workload,
                      std::size_t metric, Estimator estimator = Estimator::current);

} // namespace flagcost::stats
