#pragma once

#include "study/run_study.hpp"

// An ablation takes a set of flags apart, to show what each part costs.
namespace flagcost::study {

// Returns the set, each part alone, and the set without each part; or, if the request has a subset,
// only that. Adds the parts to the catalogue. Throws Error if there are fewer than two.
std::vector<recipe::VariantRecipe> ablation_variants(recipe::Catalogue& catalogue,
                                                     const std::string& set,
                                                     const recipe::Dialect& dialect,
                                                     const std::optional<Subset>& subset);

// Looks for the largest subset of a measured ablation that fits the budget, unless the whole set
// does. Each proposal is built and measured, and is added to the results and to their file.
void search_subset(Results& results, StudyRequest request, const RunOptions& options, double budget,
                   Progress& progress);

} // namespace flagcost::study
