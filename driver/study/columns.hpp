#pragma once

#include "study/plan.hpp"

namespace flagcost::study {

// Spells each variant for its compiler and probes it. The first variant is the baseline; a variant
// with another compiler is compared with a copy of the baseline under that compiler.
std::vector<Column> make_columns(const recipe::Catalogue& catalogue, const recipe::Study& study,
                                 const std::vector<recipe::Variant>& variants,
                                 const std::string& compiler, unsigned jobs);

} // namespace flagcost::study
