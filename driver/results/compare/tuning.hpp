#pragma once

#include "results/compare/table.hpp"

// Works out what `flagcost tune` has won, from the columns that confirm it. All figures are
// geometric means.
namespace flagcost::compare {

struct TuningOutcome {
  std::optional<Slowdown> before;    // the variant against the plain baseline
  std::optional<Slowdown> after;     // the winner against the plain baseline
  std::optional<Slowdown> remaining; // the winner against the baseline with its optimisations
  bool is_confirmed = false;         // the winner beat the variant in these rounds too
  std::optional<AuditVerdict> audit; // the winner's
  // The share of the mitigation's own cost that is gone, if that is shown.
  std::optional<double> won_back;
};

// Returns nothing if the table holds no tuning, or if options have changed its columns.
std::optional<TuningOutcome> tuning_of(const Table& table);

// Whether a column is proven faster than another, in the mean or else clearly in one row.
bool is_faster_than(const Table& table, std::size_t column, std::size_t other);

} // namespace flagcost::compare
