#include "study/ablation/ablation.hpp"

namespace flagcost::study {
namespace {

recipe::VariantRecipe sum_of(const Strings& parts, const std::string& name, AblationRole role) {
  recipe::VariantRecipe variant{
      .name = name, .text = join(parts, " + "), .ablation = std::move(role)};
  for (const auto& part : parts) {
    variant.includes.push_back({part, "--ablate"});
  }
  return variant;
}

std::string prefixed(const std::string& prefix, const std::string& part) {
  return prefix + (part.starts_with('-') ? "" : "-") + part;
}

} // namespace

std::vector<recipe::VariantRecipe> ablation_variants(recipe::Catalogue& catalogue,
                                                     const std::string& set,
                                                     const recipe::Dialect& dialect,
                                                     const std::optional<Subset>& subset) {
  recipe::VariantRecipe whole = catalogue.variant_from_expression({set, "--ablate"});
  const auto parts = recipe::parts_of(catalogue, whole, dialect);
  if (parts.size() < 2) {
    fail("--ablate: {} has no parts to take apart; name a set such as openssf, a sum a+b, or "
         "NAME=FLAGS",
         whole.name);
  }
  if (const std::string own = recipe::compiler_of(catalogue, whole); !own.empty()) {
    fail("--ablate: {} names its own compiler; leave that out, and use --cc {}", whole.name, own);
  }
  catalogue.add(parts);
  if (subset) {
    return {sum_of(subset->parts, subset->name, {Role::subset, subset->parts})};
  }

  const Strings names = names_of(parts);
  whole.ablation = {Role::set, names};
  std::vector<recipe::VariantRecipe> variants{whole};
  for (const auto& part : parts) {
    variants.push_back(
        sum_of({part.name}, prefixed("only", part.name), {Role::alone, {part.name}}));
    variants.back().description = part.description;
  }
  // With two parts, the set without one of them is the other one alone.
  for (const auto& name : names.size() > 2 ? names : Strings()) {
    variants.push_back(
        sum_of(without(names, {name}), prefixed("without", name), {Role::without, {name}}));
  }
  return variants;
}

} // namespace flagcost::study
