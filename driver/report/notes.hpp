#pragma once

#include "report/table.hpp"

namespace flagcost::report {

// What a reader must know beside the numbers: the reasons for failed cells, gaps in coverage, and
// cautions. One paragraph each.
Strings notes_on(const Table& table);

} // namespace flagcost::report
