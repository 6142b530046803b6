#pragma once

#include "report/table.hpp"

namespace flagcost::report {

// Makes the table of one study's results. `baseline`, if given, replaces the study's own, and
// `file` is the name that the report gives for the results. Throws Error if there is no such
// variant.
Table make_table(const Results& results, const std::string& baseline = "",
                 const std::string& file = "");

} // namespace flagcost::report
