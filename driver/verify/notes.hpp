#pragma once

#include "verify/evidence.hpp"

namespace flagcost::verify {

// Returns what a reader must know to understand the numbers of an audited build. `baseline` is the
// audit of its baseline, or null if it is one.
Strings notes_on_build(const Evidence& evidence, const BuildRecord& record,
                       const BuildRecord* baseline, const Facts& machine);

} // namespace flagcost::verify
