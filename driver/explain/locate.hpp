#pragma once

#include "explain/source_index.hpp"

// Finds the construct that an instruction was compiled from, by way of the line table. The same
// construct in the two builds compares equal.
namespace flagcost::explain {

// An indirect branch or a call through the PLT always has a result, if only its line. Any other
// instruction has one only if it belongs to a switch or to inline assembly.
std::optional<Construct> locate(CodeAddress instruction, const SourceIndex& index);

// Like `locate`, but prefers what tells why the compiler left the instruction unprotected: an
// attribute, or an assembly file. It always has a result.
Construct locate_unprotected(CodeAddress instruction, const SourceIndex& index);

} // namespace flagcost::explain
