#pragma once

#include "audit/binary/binary.hpp"

namespace flagcost::binary {

// Reads how each source file was compiled, and gives each function its unit. It needs
// Binary::functions. Damaged debug information gives no unit.
void find_units(Binary& binary);

} // namespace flagcost::binary
