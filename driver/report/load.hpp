#pragma once

#include "report/table.hpp"

namespace flagcost::report {

// Reads result files and composite.xml files into one table, and changes none of them. `baseline`,
// if given, names a variant, a label or a column. Throws Error.
Table load_table(const Strings& files, const std::string& baseline);

} // namespace flagcost::report
