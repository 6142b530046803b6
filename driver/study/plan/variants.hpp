#pragma once

#include "study/plan/plan.hpp"

// Both functions return a plan that has variants, and no workloads yet.
namespace flagcost::study {

// Spells each variant for its compiler, and tries its flags. The first variant is the baseline. A
// variant with another compiler is compared with a copy of the baseline that has that compiler too.
Plan plan_variants(const recipe::Catalogue& catalogue, const recipe::StudyRecipe& study,
                   const std::vector<recipe::VariantRecipe>& recipes, const std::string& compiler,
                   unsigned jobs, const build::ToolchainFinder& find_toolchain);

// Takes arguments of the form NAME=DIR, of which the first is the baseline. One that has the name
// of a variant in the catalogue promises that variant's mitigations.
Plan plan_prebuilt_variants(const recipe::Catalogue& catalogue, const Strings& arguments);

} // namespace flagcost::study
