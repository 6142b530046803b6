#pragma once

#include "study/plan.hpp"

namespace flagcost::study {

// Spells each variant for its compiler and probes it. The first variant is the baseline; a variant
// with another compiler is compared with a copy of the baseline under that compiler.
std::vector<Column> make_columns(const recipe::Catalogue& catalogue, const recipe::Study& study,
                                 const std::vector<recipe::Variant>& variants,
                                 const std::string& compiler, unsigned jobs);

// From NAME=DIR, the first being the baseline. One that is named like a variant of the catalogue
// promises that variant's mitigations.
std::vector<Column> columns_of_ready_builds(const recipe::Catalogue& catalogue,
                                            const Strings& ready_builds);

} // namespace flagcost::study
