#pragma once

#include "audit/functions.hpp"
#include "audit/x86/startup.hpp"

namespace flagcost::audit {

// Functions that are neighbours in the order of the linker's input.
using Stretch = std::span<Function* const>;

// Marks a static libc within `tail`, the functions from its first one to the end of the link, and
// within the code without unwind records that lies amid the runtime. Both can also hold the
// program's code: the output of link-time optimisation, libraries named after -lc, and sorted
// sections.
void mark_static_libc(const Binary& binary, Decoder& decoder, Functions& functions, Stretch tail,
                      const StartupCode& startup);

} // namespace flagcost::audit
