#pragma once

#include "binary/architecture.hpp"

namespace flagcost::binary {

// Marks the start-up code, the statically linked runtime and main in a linked file. Code that is in
// doubt stays the program's, where it can lower a verdict but not raise one.
void assign_owners(Binary& binary, CodeReader& reader);

// Marks a static libc. `tail` holds the functions from libc's first one to the end of the link, in
// link order. Code without unwind records that lies amid the runtime is searched too. Both can also
// hold the program's code: the output of link-time optimisation, libraries named after -lc, and
// sorted sections.
void mark_static_libc(Binary& binary, CodeReader& reader, std::span<Function* const> tail,
                      const StartupCode& startup);

} // namespace flagcost::binary
