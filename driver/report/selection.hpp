#pragma once

#include "report/table.hpp"

namespace flagcost::report {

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

} // namespace flagcost::report
