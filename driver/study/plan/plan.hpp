#pragma once

#include "base/model/study.hpp"
#include "build/builder/toolchain.hpp"
#include "build/libraries/library_finder.hpp"
#include "study/plan/request.hpp"

namespace flagcost::study {

// What the variants of a plan were made from, so that they can be taken apart later.
struct VariantRecipes {
  recipe::Catalogue catalogue;
  recipe::Spellings common;
  std::vector<recipe::VariantRecipe> variants;
};

// A study in which every name is resolved and every variant's flags have been tried.
struct Plan {
  Study study; // has its name, recipe, variants, workloads and shard; running adds the rest
  // Both are by variant. A prebuilt variant has no toolchain, and an unsupported one may have none.
  std::map<std::string, std::shared_ptr<const build::Toolchain>> toolchains;
  std::map<std::string, std::string> unsupported; // the reasons
  std::shared_ptr<const VariantRecipes> recipes;
  double total_seconds = 0; // for measuring all workloads; 0 sets no such limit
  recipe::Implications implications;
  std::vector<recipe::CandidateRecipe> candidates;   // all that the recipes have
  Strings wanted_candidates;                         // those that a tuning is to try
  std::optional<libraries::LibraryFinder> libraries; // is set if the variants rebuild any

  // Returns null if the variant has none.
  const build::Toolchain* toolchain_of(const Variant& variant) const {
    return toolchains.contains(variant.name) ? toolchains.at(variant.name).get() : nullptr;
  }
};

recipe::Catalogue built_in_catalogue();

// Tries up to `jobs` variants at once. Throws Error for a mistake in the request.
Plan make_plan(const StudyRequest& request, unsigned jobs,
               const build::ToolchainFinder& find_toolchain = build::find_installed_toolchain);

// Keeps every `count`th workload of the plan, starting with the `number`th.
Plan shard_of(Plan plan, unsigned number, unsigned count);

Flags flags_of(const recipe::FlagSet& common, const recipe::FlagSet& own);
// Gives a variant its flags, and all that goes with them.
void set_flags(Variant& variant, const recipe::FlagSet& common, const recipe::FlagSet& own);
// Has a recipe include the variant that it builds on, if any.
recipe::VariantRecipe with_foundation(const recipe::Catalogue& catalogue,
                                      recipe::VariantRecipe recipe);

// The next two return a plan that has variants, and no workloads yet.

// Spells each variant for its compiler, and tries its flags. The first variant is the baseline. A
// variant with another compiler is compared with a copy of the baseline that has that compiler too,
// and likewise one that builds on another variant.
Plan plan_variants(const recipe::Catalogue& catalogue, const recipe::StudyRecipe& study,
                   const std::vector<recipe::VariantRecipe>& recipes, const std::string& compiler,
                   unsigned jobs, const build::ToolchainFinder& find_toolchain);

// Takes arguments of the form NAME=DIR, of which the first is the baseline. One that has the name
// of a variant in the catalogue promises that variant's mitigations.
Plan plan_prebuilt_variants(const recipe::Catalogue& catalogue, const Strings& arguments);

// Takes a set of flags apart for --ablate. Returns the set, each part alone, and the set without
// each part; or, if there is a subset, only that. Adds the parts to the catalogue. Throws Error if
// there are fewer than two.
std::vector<recipe::VariantRecipe> ablation_variants(recipe::Catalogue& catalogue,
                                                     const std::string& set,
                                                     const recipe::Dialect& dialect,
                                                     const std::optional<Subset>& subset);

// Has the plan's variants rebuild the libraries that the request names, if any. Throws Error.
void plan_libraries(Plan& plan, const recipe::Catalogue& catalogue, const StudyRequest& request);

// Returns the study's workloads as the request's options change them, with one workload for each
// combination of parameters. Throws Error for a mistake in the options, or if the table would be
// too large with this many columns.
std::vector<Workload> plan_workloads(const recipe::Catalogue& catalogue,
                                     const recipe::StudyRecipe& study, const StudyRequest& request,
                                     std::size_t columns);

} // namespace flagcost::study
