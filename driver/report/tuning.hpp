#pragma once

#include "report/table.hpp"

// Works out what `flagcost tune` has won, from the columns that confirm it. All figures are
// geometric means.
namespace flagcost::report {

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

struct TuningLine {
  std::string label;
  std::optional<Slowdown> slowdown;
  std::string remark;
};

// What the formats show of a tuning: groups of lines, each under a title, and a paragraph.
struct TuningText {
  std::vector<std::pair<std::string, std::vector<TuningLine>>> groups;
  std::string conclusion;
};

TuningText describe(const TuningOutcome& outcome, const Table& table);

// Returns the script that builds a confirmed winner. Throws Error if there is none.
std::string steps_of(const Table& table);

} // namespace flagcost::report
