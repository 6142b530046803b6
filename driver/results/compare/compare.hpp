#pragma once

// Makes a table from results, filters it, and decides the exit status that follows from it.

#include "results/compare/table.hpp"

namespace flagcost::compare {

// Makes the table of one study's results. `baseline`, if given, replaces the study's own, and
// `file` is the name that the report gives for the results. `core`, if given, replaces the state of
// the core that the study asked for. Throws Error if there is no such variant.
Table make_table(const Results& results, const std::string& baseline = "",
                 const std::string& file = "", std::optional<CoreState> core = {});

// Makes one table from those of several files, or from the Systems of one composite.xml. Labels
// become columns, grouped by machine. Throws Error if `baseline` is given and names no column.
Table combine(const std::vector<Table>& tables, const std::string& baseline);

// Reads the Phoronix Test Suite's composite.xml, with a column and a result set for each System.
// Unless flagcost wrote the file, the cells get their slowdowns only from combine(). Throws Error
// with the file, the line and the cause.
Table read_pts(const fs::path& file);

// Reads result files and composite.xml files into one table, and changes none of them. `baseline`,
// if given, names a variant, a label or a column. Throws Error.
Table load_table(const Strings& files, const std::string& baseline,
                 std::optional<CoreState> core = {});

// Which part of a table is shown, and in which order. An empty list or pattern keeps all.
struct Selection {
  Strings workloads;
  Strings columns;  // the baselines of these columns are kept too
  std::string rows; // a pattern for "workload: metric"
  bool by_impact = false;
};

// Filters and sorts the table, and updates its geometric means. Throws Error for a filter that
// matches nothing.
void select(Table& table, const Selection& selection);

// The gate passes if nothing failed, and all that has a limit is shown to lie within it. Of the own
// columns of an ablation or a tuning, only the build that it proposes has to fit.
Gate apply_budget(const Table& table, const Budget& budget);

// Whether there is a budget of time, and the column's intervals all lie within it.
bool is_within_budget(const Table& table, std::size_t column, const Budget& budget);

// Returns the column's slowdowns that a budget of time holds. Those not measured are empty.
std::vector<std::optional<Slowdown>> gated_slowdowns(const Table& table, std::size_t column,
                                                     BudgetOn on);

// Whether the build that an ablation proposes fits the budget of time: the last subset, or else the
// whole set.
bool proposal_fits(const Table& table, const Budget& budget);

// Whether any cell lacks a value, or a build failed on resuming. A table without a gate excuses a
// row which a file does not have, an imported test without a row, and an unsupported variant which
// the user did not ask for by name.
bool has_failed_cell(const Table& table);

} // namespace flagcost::compare
