#pragma once

#include "audit/elf/binary.hpp"

namespace flagcost::audit {

// The code ranges of an .eh_frame section at this address, in the section's order. Throws Error.
std::vector<Frame> read_frames(std::string_view section, Address address);

} // namespace flagcost::audit
