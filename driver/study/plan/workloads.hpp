#pragma once

#include "recipe/catalogue.hpp"
#include "study/plan/request.hpp"

namespace flagcost::study {

// Returns the study's workloads as the request's options change them, with one workload for each
// combination of parameters. Throws Error for a mistake in the options, or if the table would be
// too large with this many columns.
std::vector<Workload> plan_workloads(const recipe::Catalogue& catalogue,
                                     const recipe::StudyRecipe& study, const Request& request,
                                     std::size_t columns);

} // namespace flagcost::study
