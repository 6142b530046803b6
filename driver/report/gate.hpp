#pragma once

#include "report/table.hpp"

// The checks on a table that decide the exit status.
namespace flagcost::report {

// Returns one line for each cell whose interval does not lie within the budget, which is the
// allowed overhead as a fraction.
Strings over_budget(const Table& table, double budget);

// Whether any cell lacks a value. Unless a budget is set (`gated`), that excuses a row which a file
// does not have, and an unsupported variant which the user did not ask for by name.
bool has_failed_cell(const Table& table, bool gated);

} // namespace flagcost::report
