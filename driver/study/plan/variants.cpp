#include "base/host/host.hpp"
#include "base/support/hash.hpp"
#include "base/support/parallel.hpp"
#include "study/plan/plan.hpp"

namespace flagcost::study {
namespace {

struct VariantPlanner {
  const recipe::Catalogue& catalogue;
  const recipe::StudyRecipe& study;
  const std::string& study_compiler;
  const build::ToolchainFinder& find_toolchain;
  // By the name that variants ask for. The study's own compiler has the empty name.
  std::map<std::string, std::shared_ptr<const build::Toolchain>> toolchains;
  std::map<std::string, std::string> added_foundations; // by the name of the baseline that got one
  Plan plan;

  void add(const recipe::VariantRecipe& recipe, const recipe::VariantRecipe& first) {
    if (std::ranges::count(plan.study.variants, recipe.name, &Variant::name) > 0) {
      return; // it was added earlier, as the baseline of another variant
    }
    const std::string foundation = foundation_lacked_by(first, recipe);
    Variant variant = spell(recipe);
    const auto alike = std::ranges::find_if(plan.study.variants, [&](const Variant& other) {
      std::error_code no_compiler; // gcc and gcc-12 may be the same file
      return other.is_baseline() && added_foundations[other.name] == foundation &&
             fs::equivalent(other.tools.compiler_path, variant.tools.compiler_path, no_compiler);
    });
    if (alike != plan.study.variants.end()) {
      variant.baseline = alike->name;
    } else if (plan.study.variants.empty() || !plan.toolchains.contains(variant.name) ||
               (!foundation.empty() && plan.unsupported.contains(variant.name))) {
      variant.baseline = first.name;
    } else {
      const recipe::VariantRecipe baseline = baseline_for(recipe, first, foundation);
      variant.baseline = baseline.name;
      added_foundations[baseline.name] = foundation;
      if (baseline.name != variant.name) {
        // The user may have named it too, and it then stops being a column to compare.
        std::erase_if(plan.study.variants,
                      [&](const Variant& one) { return one.name == baseline.name; });
        plan.study.variants.push_back(spell(baseline));
        plan.study.variants.back().baseline = baseline.name;
      }
    }
    plan.study.variants.push_back(std::move(variant));
  }

  // The variant that `recipe` builds on, unless the first variant has its flags already.
  std::string foundation_lacked_by(const recipe::VariantRecipe& first,
                                   const recipe::VariantRecipe& recipe) const {
    const std::string foundation = recipe::foundation_of(catalogue, recipe);
    return foundation == recipe::foundation_of(catalogue, first) ||
                   recipe::is_or_includes(catalogue, first, foundation)
               ? ""
               : foundation;
  }

  // Returns a copy of the first variant, with the compiler of `recipe`, this foundation, and a name
  // that says so.
  recipe::VariantRecipe baseline_for(const recipe::VariantRecipe& recipe,
                                     const recipe::VariantRecipe& first,
                                     const std::string& foundation) const {
    const std::string own = recipe::compiler_of(catalogue, recipe);
    recipe::VariantRecipe copy = first;
    copy.compiler = own.empty() ? study_compiler : own;
    if (!foundation.empty()) {
      copy.includes.push_back({foundation, "builds_on"});
      copy.stem += "+" + foundation;
    }
    copy.name = copy.stem + (!own.empty() || copy.stem == first.name ? "@" + copy.compiler : "");
    return copy;
  }

  Variant spell(const recipe::VariantRecipe& named) {
    const recipe::VariantRecipe recipe = with_foundation(catalogue, named);
    Variant variant{.name = recipe.name,
                    .description = recipe.description,
                    .recipe = recipe.text,
                    .ablation = recipe.ablation,
                    .set = recipe.is_from_flags ? "" : recipe.stem,
                    .named_compiler = recipe.stem == recipe.name ? "" : recipe.compiler};
    const std::string compiler = recipe::compiler_of(catalogue, recipe);
    auto& toolchain = toolchains[compiler];
    try {
      toolchain = toolchain ? toolchain : find_toolchain(compiler);
    } catch (const Error& error) {
      plan.unsupported[variant.name] = error.what();
      return variant;
    }
    const recipe::Dialect& dialect = toolchain->identity().dialect;
    const recipe::FlagSet own = recipe::resolve(catalogue, recipe, dialect);
    variant.tools = toolchain->identity().tools;
    set_flags(variant, recipe::spell(study.spellings, dialect), own);
    plan.toolchains[variant.name] = toolchain;
    if (own.unsupported) {
      plan.unsupported[variant.name] = *own.unsupported;
    }
    return variant;
  }
};

void try_variants(Plan& plan, unsigned jobs) {
  const std::vector<Variant>& variants = plan.study.variants;
  std::vector<std::optional<std::string>> reasons(variants.size());
  parallel_for(variants.size(), jobs, [&](std::size_t index) {
    const Variant& variant = variants[index];
    if (!plan.unsupported.contains(variant.name)) {
      const auto reason = plan.toolchains.at(variant.name)->why_unsupported(variant.flags);
      reasons[index] = reason ? reason : why_settings_unsupported(variant.settings);
    }
  });
  for (std::size_t index = 0; index < variants.size(); ++index) {
    if (reasons[index]) {
      plan.unsupported[variants[index].name] = *reasons[index];
    }
  }
}

Strings mitigations_promised_by(const std::string& name, const recipe::Catalogue& catalogue) {
  const auto* recipe = find_by(catalogue.all().variants, name, &recipe::VariantRecipe::name);
  return recipe ? promised_by(catalogue, *recipe, recipe::Dialect().architecture).mitigations
                : Strings();
}

} // namespace

Flags flags_of(const recipe::FlagSet& common, const recipe::FlagSet& own) {
  Flags flags{.compile = common.flags, .link = common.link_flags, .rust = common.rust_flags};
  append(flags.rust, own.rust_flags);
  append(flags.compile, own.flags);
  append(flags.link, own.link_flags);
  for (const auto& path : own.link_sources) {
    const std::string text = read_file(path);
    flags.link_sources.push_back(
        {fmt::format("{} (SHA-256 {:.12})", path.filename().string(), sha256(text)), path, text});
  }
  return flags;
}

void set_flags(Variant& variant, const recipe::FlagSet& common, const recipe::FlagSet& own) {
  variant.flags = flags_of(common, own);
  variant.mitigations = own.mitigations;
  variant.turns_off = own.turns_off;
  variant.left_out = own.left_out;
  variant.settings = own.settings;
  variant.not_for_rust = own.not_for_rust;
}

recipe::VariantRecipe with_foundation(const recipe::Catalogue& catalogue,
                                      recipe::VariantRecipe recipe) {
  if (const std::string foundation = recipe::foundation_of(catalogue, recipe);
      !foundation.empty() && !recipe::is_or_includes(catalogue, recipe, foundation)) {
    recipe.includes.insert(recipe.includes.begin(), {foundation, "builds_on"});
  }
  return recipe;
}

Plan plan_variants(const recipe::Catalogue& catalogue, const recipe::StudyRecipe& study,
                   const std::vector<recipe::VariantRecipe>& recipes, const std::string& compiler,
                   unsigned jobs, const build::ToolchainFinder& find_toolchain) {
  VariantPlanner planner{catalogue, study, compiler, find_toolchain};
  // A wrong --cc throws here, because it is a mistake and not an unsupported variant.
  planner.toolchains[""] = find_toolchain(compiler);
  for (const auto& recipe : recipes) {
    planner.add(recipe, recipes.front());
  }
  try_variants(planner.plan, jobs);
  planner.plan.recipes =
      std::make_shared<VariantRecipes>(VariantRecipes{catalogue, study.spellings, recipes});
  return planner.plan;
}

Plan plan_prebuilt_variants(const recipe::Catalogue& catalogue, const Strings& arguments) {
  std::vector<Variant> variants;
  for (const auto& argument : arguments) {
    const auto equals = argument.find('=');
    if (equals == std::string::npos || equals == 0 || equals + 1 == argument.size()) {
      fail("--prebuilt: write it as NAME=DIR, not '{}'", argument);
    }
    const std::string name = argument.substr(0, equals);
    const std::string folder = argument.substr(equals + 1);
    recipe::check_name(name);
    if (std::ranges::count(variants, name, &Variant::name) > 0) {
      fail("--prebuilt: '{}' is named twice; rename one", name);
    }
    if (!fs::is_directory(folder)) {
      fail("--prebuilt: {} is not a folder; name the one that holds the programs", folder);
    }
    variants.push_back({.name = name,
                        .baseline = variants.empty() ? name : variants.front().name,
                        .mitigations = mitigations_promised_by(name, catalogue),
                        .prebuilt = folder});
  }
  return {.study = {.variants = variants}};
}

} // namespace flagcost::study
