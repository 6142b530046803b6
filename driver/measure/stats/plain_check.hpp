#pragma once

// Checks a precise method against plain runs, which are unbroken and timed by the wall clock. The
// stopping rule and the reports both ask here which of the two counts. docs/method.md gives the
// reasoning.

#include "measure/stats/by_state.hpp"

namespace flagcost::stats {

// How the plain runs bear on a precise result. `doubt` asks for more of them.
enum class PlainFinding : std::uint8_t {
  agreement,
  doubt,
  other_slowdown,
  other_value,
  rare_passes,
  warming_up
};

struct CheckedRow {
  ByState precise;
  std::optional<ByState> plain; // if there are such rounds
  PlainFinding finding = PlainFinding::agreement;
  double short_run_excess =
      1; // both sides of a suite cost at least this times as much as in plain runs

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

// One way to time the work outside a sliced workload's loops, as a workload of one row.
struct OutsideWork {
  Workload workload;
  std::vector<RunRecord> runs; // the plain ones, as if of the phase `measure`
  bool is_always_a_row = false;
  double noise = 0; // by which its slowdown may exceed those of the loops

  // Returns nothing if the two have had no plain round.
  std::optional<StateEstimate> estimate(const std::string& variant,
                                        const std::string& baseline) const;
  // Compares that with the largest slowdown among the loops. Only a larger one disagrees.
  PlainFinding check(const Estimate& own, const std::vector<CheckedRow>& loops) const;
};

// Returns the ways that suit the workload. The first that disagrees with the loops becomes a row.
std::vector<OutsideWork> outside_work_of(const Workload& sliced, const Rounds& plain,
                                         const Strings& variants);

} // namespace flagcost::stats
