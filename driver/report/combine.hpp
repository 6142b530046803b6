#pragma once

#include "report/table.hpp"

namespace flagcost::report {

// One table from those of several files, or from the Systems of one: labels become columns, and
// machines groups. Throws Error if `baseline` is given and names no column.
Table combine(const std::vector<Table>& tables, const std::string& baseline);

} // namespace flagcost::report
