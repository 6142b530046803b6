#pragma once

#include "study/blame/trials.hpp"
#include "study/plan/parts.hpp"

namespace flagcost::blame {

// Tells whether the programs that a build's tests have used really have its flags.
using Audit = std::function<bool(const Trial&)>;

// Takes the verdicts of a variant's first run. Sets the failures apart that come and go, and finds
// the parts and the line of each other one, and then the most parts that pass together. `first` is
// replaced if the tests had to be run again.
void blame_failures(Trials& trials, const Trial& failing, const study::VariantParts& parts,
                    Verdicts& first, const Audit& has_flags, TestRecord& record);

enum class Certainty : std::uint8_t { any, certain };

// Returns the parts that a failure points to, the likeliest first.
Strings suspected_parts(const Cause& cause, const study::VariantParts& parts,
                        Certainty least = Certainty::any);

// Returns the variant with the flags that give the failure its exact line.
Variant with_exact_lines(Variant variant, const Cause& cause, const build::Toolchain& toolchain);

} // namespace flagcost::blame
