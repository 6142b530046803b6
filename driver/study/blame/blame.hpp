#pragma once

#include "study/blame/trials.hpp"
#include "study/plan/parts.hpp"

namespace flagcost::blame {

// Says why a build whose tests pass does not have its flags, if it does not.
using Audit = std::function<std::optional<std::string>(const Trial&, const run::Usage&)>;

// Takes the failures of a variant's first run. Sets those apart that come and go, and finds the
// parts and the line of each other one, and then the most parts that pass together.
void blame_failures(Trials& trials, const Trial& failing, const study::VariantParts& parts,
                    const Verdicts& first, const Audit& audit, TestRecord& record);

// Returns the parts that a failure points to, the likeliest first.
enum class Certainty : std::uint8_t { any, certain };
Strings suspected_parts(const Cause& cause, const study::VariantParts& parts,
                        Certainty least = Certainty::any);

// Returns the variant with the flags that give the failure its exact line.
Variant with_exact_lines(Variant variant, const Cause& cause, const build::Toolchain& toolchain);

} // namespace flagcost::blame
