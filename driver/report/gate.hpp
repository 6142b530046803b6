#pragma once

#include "report/table.hpp"

// What a table means for the exit status.
namespace flagcost::report {

// One line per cell whose interval does not lie within the overhead, a fraction.
Strings over_budget(const Table& table, double budget);

// An unsupported variant counts only if it was asked for by name, or a gate covers it. A row that a
// file does not have counts only under a gate.
bool has_failed_cell(const Table& table, bool gated);

} // namespace flagcost::report
