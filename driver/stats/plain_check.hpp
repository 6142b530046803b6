#pragma once

// Checks a precise method against plain runs, which are unbroken and timed by the wall clock. The
// stopping rule and the reports both ask here which of the two counts. docs/method.md gives the
// reasoning.

#include "stats/by_state.hpp"

namespace flagcost::stats {

// How the plain runs bear on a precise result. `doubt` asks for more of them.
enum class PlainFinding : std::uint8_t { agreement, doubt, other_slowdown, other_value };

struct CheckedRow {
  ByState precise;
  std::optional<ByState> plain; // if there are such rounds
  PlainFinding finding = PlainFinding::agreement;

  bool is_taken_over() const { return finding > PlainFinding::doubt; }
  const ByState& counted() const { return is_taken_over() ? *plain : precise; }
};

// The rounds in which a variant ran beside a baseline.
struct PairedRounds {
  std::vector<Rounds::Pair> precise;
  std::vector<Rounds::Pair> plain;
};

// There must be a precise round.
CheckedRow check_row(const PairedRounds& rounds, const Workload& workload, std::size_t metric,
                     Estimator estimator);

// The plain runs of a sliced workload, as a workload of one row that has the work outside its
// loops. If there is much of that, it is timed by itself. Otherwise it is too little for a ratio of
// its own, and the row is the whole run.
struct WholeRuns {
  explicit WholeRuns(const Workload& sliced, const Rounds& plain, const Strings& variants);

  Workload workload;
  std::vector<RunRecord> runs; // of the phase `measure`
};

// Compares the slowdown of whole runs with the largest among the loops. Only a larger one
// disagrees.
PlainFinding check_whole_runs(const Estimate& whole, const std::vector<CheckedRow>& loops);

} // namespace flagcost::stats
