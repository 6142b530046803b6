#pragma once

#include "build/shim/setup.hpp"
#include "measure/breakage/source_tree.hpp"

namespace flagcost::breakage {

// What the compilers and linkers of a build have said, apart from a build system's trials of them.
// One that lies in a system header is given the line of the project into which that was inlined.
struct Diagnostics {
  std::vector<Diagnostic> warnings;
  std::vector<Diagnostic> errors;
};

Diagnostics diagnostics_in(const std::vector<shim::Messages>& messages, const SourceTree& files);

// Returns each once that the baseline lacks, in their order.
std::vector<Diagnostic> added_diagnostics(const std::vector<Diagnostic>& own,
                                          const std::vector<Diagnostic>& of_baseline);

Cause cause_of(const Diagnostic& error, const SourceTree& files);

} // namespace flagcost::breakage
