#pragma once

#include "stats/plain_check.hpp"

namespace flagcost::measure {

// How far the measuring of one variant has come.
struct Convergence {
  std::size_t rounds = 0;
  std::size_t plain_rounds = 0;
  bool is_settled = true;       // in all rows that the precise method gives
  bool is_plain_settled = true; // in all that plain runs give, and no other is in doubt

  // These two are of the least precise row.
  double widest = 0;          // the half-width of its interval
  bool needs_layouts = false; // their spread is what makes that interval wide

  bool depends_on_state = false; // a row has a large effect, which a sibling would change
  // The least share of a sliced row's rounds in the state that is asked for.
  double useful_share = 1;

  bool lacks_state() const { return useful_share == 0; }
};

// The rounds of one workload so far.
struct RoundsSoFar {
  stats::Rounds precise;
  stats::Rounds plain;
};

Convergence convergence_of(const RoundsSoFar& rounds, const Variant& variant,
                           const Workload& workload, const MeasureSettings& settings);

} // namespace flagcost::measure
