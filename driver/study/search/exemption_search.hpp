#pragma once

#include "results/compare/compare.hpp"
#include "study/steps/run_study.hpp"

namespace flagcost::study {

// Tries the narrowest exemption at each of the variant's costliest sites, and adds those to
// `tuning` that make the training run faster, the most useful first. It keeps three, or more for a
// budget. Wider ones are tried only within `seconds`. The plan is that of a Search, and `first` its
// first study.
void search_exemptions(const Plan& plan, const Results& first, const RunOptions& options,
                       const compare::Budget& budget, double seconds, Tuning& tuning,
                       Progress& progress);

// Returns the variant with these exemptions, under the name of the last one's column.
Variant exempted_variant(Variant variant, std::span<const Exemption> exemptions);

} // namespace flagcost::study
