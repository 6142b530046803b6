#pragma once

#include "report/table.hpp"

namespace flagcost::report {

// Returns what a reader must know beside the numbers, one paragraph each: why cells failed, where
// the audit found gaps, and the limits of the measurement. Each is said once, with where it
// applies.
Strings notes_on(const Table& table);

} // namespace flagcost::report
