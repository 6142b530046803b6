#pragma once

#include "audit/functions.hpp"

namespace flagcost::audit {

// Marks start-up code, the statically linked runtime and main. What is in doubt stays the
// program's, where it can lower a verdict but not raise one.
void assign_origins(const Binary& binary, Decoder& decoder, Functions& functions);

} // namespace flagcost::audit
