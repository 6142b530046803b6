#pragma once

#include "report/table.hpp"

namespace flagcost::report {

// Makes one table from those of several files, or from the Systems of one composite.xml. Labels
// become columns, grouped by machine. Throws Error if `baseline` is given and names no column.
Table combine(const std::vector<Table>& tables, const std::string& baseline);

} // namespace flagcost::report
