#pragma once

#include "report/table.hpp"

namespace flagcost::report {

// The table of result files and composite.xml files, which stay as they are. `baseline`, if given,
// names a variant, a label or a column. Throws Error.
Table load_table(const Strings& files, const std::string& baseline);

} // namespace flagcost::report
