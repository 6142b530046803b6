#pragma once

#include "measure/breakage/fault.hpp"

namespace flagcost::breakage {

// A panic of Rust mostly ends no process by a signal, but it prints its place. Returns those that
// this output tells of. The command of each is its thread, or the test whose output it is in.
std::vector<Fault> panics_in(std::string_view printed, const SourceTree& files);

} // namespace flagcost::breakage
