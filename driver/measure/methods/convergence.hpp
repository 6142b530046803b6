#pragma once

#include "measure/stats/plain_check.hpp"

namespace flagcost::measure {

// How far the measuring of one variant has come.
struct Convergence {
  MethodId method = MethodId::automatic; // of its rounds, once it has any
  std::size_t rounds = 0;
  std::size_t plain_rounds = 0;
  bool is_settled = true;       // all rows of the precise method are narrow enough
  bool is_plain_settled = true; // so are those of plain runs, and no row is in doubt
  bool needs_rounds = false;    // an unsettled row would gain from more rounds in the same layouts

  // These four are of the least precise row.
  double widest = 0;          // the half-width of its interval, without the allowances
  double widest_shown = 0;    // the same with them, as the report has it
  bool is_too_wide = false;   // it is too wide for the measuring to stop
  bool needs_layouts = false; // their spread is what makes that interval wide

  // A row has an effect of over 5%. Such an effect depends on the state of the core, and lockstep
  // would understate it.
  bool has_large_effect = false;
  bool is_clearly_large = false; // by over three standard errors, as a few rounds can mislead
  bool is_inflated = false;      // a benchmark costs over a tenth more than in plain runs
  // The standard deviation between rounds, in the row where it is largest.
  double scatter = 0;
  double plain_scatter = 0;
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
