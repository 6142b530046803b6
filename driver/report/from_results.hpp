#pragma once

#include "report/table.hpp"

namespace flagcost::report {

// The table of one result file. `baseline`, if given, replaces the study's own. Throws Error if
// there is no such variant.
Table make_table(const Results& results, const std::string& baseline = "");

} // namespace flagcost::report
