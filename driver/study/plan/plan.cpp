#include "study/plan/plan.hpp"

#include "audit/mitigations/audit.hpp"
#include "base/support/hash.hpp"
#include "base/support/installation.hpp"
#include "results/store/result_file.hpp"

namespace flagcost::study {
namespace {

using recipe::Reference;

// Turns command-line arguments into names. A file gives the names of all its definitions of this
// kind.
template <typename Definition>
std::vector<Reference> expand(recipe::Catalogue& catalogue, const Strings& arguments,
                              std::vector<Definition> recipe::Definitions::* list,
                              std::string_view kind, const std::string& option) {
  std::vector<Reference> names;
  for (const auto& argument : arguments) {
    const bool is_file = recipe::names_recipe_file(argument);
    const Strings found =
        is_file ? names_of(catalogue.add_file(argument).*list) : Strings{argument};
    if (found.empty()) {
      fail("{0} defines no {1}; start one with a line like [{1}.my-name]", argument, kind);
    }
    for (const auto& name : found) {
      names.push_back({name, is_file ? argument : option});
    }
  }
  return names;
}

recipe::StudyRecipe choose_study(recipe::Catalogue& catalogue, const StudyRequest& request) {
  if (request.project && !request.workloads.empty()) {
    fail("--src, --deb and --run describe the workload, so they do not go with -w; leave one out");
  }
  if (request.project && !request.study.empty() && !request.prebuilt.empty()) {
    fail("--prebuilt and --run leave nothing of the study {}; leave it out", request.study);
  }
  if (!request.prebuilt.empty() && !request.project && request.study.empty() &&
      request.workloads.empty()) {
    fail("--prebuilt needs something to run; add --run CMD, or -w WORKLOAD");
  }
  if (std::error_code absent;
      fs::is_regular_file(request.study, absent) && is_result_file(request.study)) {
    fail("{} is a result file, which `report` and `explain` take; name the workload as when it was "
         "measured",
         request.study);
  }
  const auto names = expand(catalogue, {request.study.empty() ? "default" : request.study},
                            &recipe::Definitions::studies, "study", "STUDY");
  if (names.size() > 1) {
    fail("{0} defines several studies; choose one with: flagcost run {1} --recipes {0}",
         request.study, names.front().name);
  }
  if (const Strings known = names_of(catalogue.all().studies);
      !contains(known, names.front().name) && !nearest(names.front().name, known)) {
    fail("unknown study '{0}'; write --deb {0} for a Debian package or -w {0} for a workload, or "
         "choose from: {1}",
         request.study, join(known, ", "));
  }
  recipe::StudyRecipe study = catalogue.study(names.front());
  if (request.project && request.study.empty()) { // the project keeps its own optimisation level
    return {.name = "project", .variants = study.variants};
  }
  if (!request.project && request.workloads.empty() && study.workloads.empty() &&
      study.packages.empty()) {
    fail(
        R"({}: the study has no workloads; add workloads = ["leveldb"], or give -w, --src or --deb)",
        study.variants.front().place);
  }
  return study;
}

void add_once(std::vector<recipe::VariantRecipe>& variants, const recipe::VariantRecipe& variant,
              const Reference& reference) {
  if (std::ranges::count(variants, variant.name, &recipe::VariantRecipe::name) > 0) {
    fail("{}: '{}' is named twice; leave one out or rename it", reference.place, variant.name);
  }
  variants.push_back(variant);
}

std::vector<recipe::VariantRecipe> choose_variants(recipe::Catalogue& catalogue,
                                                   std::vector<Reference> names,
                                                   const StudyRequest& request,
                                                   const build::ToolchainFinder& find_toolchain) {
  // An ablation keeps only the baseline of the study's variants, but all that the user named.
  if (!request.ablate.empty() && (request.variants.empty() || request.subset)) {
    names.resize(1);
  }
  std::vector<recipe::VariantRecipe> variants;
  for (const auto& expression : names) {
    add_once(variants, catalogue.variant_from_expression(expression), expression);
  }
  if (!request.ablate.empty()) {
    const Reference set =
        expand(catalogue, {request.ablate}, &recipe::Definitions::variants, "variant", "--ablate")
            .back();
    const recipe::Dialect dialect = find_toolchain(request.compiler)->identity().dialect;
    for (const auto& variant : ablation_variants(catalogue, set.name, dialect, request.subset)) {
      add_once(variants, variant, set);
    }
  }
  return variants;
}

} // namespace

recipe::Catalogue built_in_catalogue() {
  return {data_folder() / "recipes", audit::mitigation_names()};
}

Plan make_plan(const StudyRequest& request, unsigned jobs,
               const build::ToolchainFinder& find_toolchain) {
  recipe::Catalogue catalogue = built_in_catalogue();
  for (const auto& file : request.recipe_files) {
    catalogue.add_file(file);
  }
  recipe::StudyRecipe study = choose_study(catalogue, request);
  if (request.project || !request.workloads.empty()) {
    study.workloads =
        expand(catalogue, request.workloads, &recipe::Definitions::workloads, "workload", "-w");
    study.packages.clear();
    study.total_seconds = 0;
  }
  if (!request.variants.empty()) {
    const auto named =
        expand(catalogue, request.variants, &recipe::Definitions::variants, "variant", "-v");
    const bool lacks_baseline =
        !study.variants.empty() &&
        (request.only_tests || (request.implies_baseline && named.size() == 1 &&
                                named[0].name != study.variants[0].name));
    study.variants.resize(lacks_baseline ? 1 : 0);
    append(study.variants, filtered(named, [&](auto& one) {
             return !lacks_baseline || one.name != study.variants[0].name;
           }));
  }
  if (request.only_tests) {
    study.spellings[""].flags.emplace_back(shim::line_tables_flag);
  }
  if (std::max(study.variants.size(), request.prebuilt.size()) > most_columns) {
    fail("the study has over {} variants, which is the limit; split it", most_columns);
  }

  // The workloads come before the variants are tried, so that a mistake in them is reported at
  // once.
  const bool prebuilt = !request.prebuilt.empty();
  const auto variants = prebuilt
                            ? std::vector<recipe::VariantRecipe>()
                            : choose_variants(catalogue, study.variants, request, find_toolchain);
  std::vector<Workload> workloads =
      plan_workloads(catalogue, study, request, variants.size() + request.prebuilt.size());
  Plan plan =
      prebuilt ? plan_prebuilt_variants(catalogue, request.prebuilt)
               : plan_variants(catalogue, study, variants, request.compiler, jobs, find_toolchain);
  plan.study.name = study.name;
  plan.study.recipe = study.text;
  plan.study.only_tests = request.only_tests;
  plan.total_seconds = study.total_seconds;
  plan.implications = catalogue.all().implications;
  plan.candidates = catalogue.all().candidates;
  plan.wanted_candidates =
      request.candidates.empty() ? names_of(plan.candidates) : request.candidates;
  for (const auto& name : request.candidates) {
    require_known(name, names_of(plan.candidates), "--try: there is no candidate '{}'", name);
  }
  plan.study.workloads = std::move(workloads);
  for (auto& variant : plan.study.variants) {
    variant.requested =
        prebuilt || !request.variants.empty() || variant.ablation.role != Role::none;
  }
  plan_libraries(plan, catalogue, request);
  return plan;
}

Plan shard_of(Plan plan, unsigned number, unsigned count) {
  const std::vector<Workload> all = std::exchange(plan.study.workloads, {});
  Strings fields;
  for (std::size_t index = 0; index < all.size(); ++index) {
    append(fields, {all[index].name, all[index].recipe});
    if (index % count == number - 1) {
      plan.study.workloads.push_back(all[index]);
    }
  }
  plan.study.shard = {number, count, all.size(), sha256_of_fields(fields)};
  return plan;
}

} // namespace flagcost::study
