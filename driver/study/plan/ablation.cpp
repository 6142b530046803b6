#include "study/plan/parts.hpp"

namespace flagcost::study {
namespace {

using recipe::Catalogue;
using recipe::Dialect;
using recipe::VariantRecipe;

std::string prefixed(const std::string& prefix, const std::string& part) {
  return prefix + (part.starts_with('-') ? "" : "-") + part;
}

} // namespace

std::vector<VariantRecipe> ablation_variants(Catalogue& catalogue, const std::string& set,
                                             const Dialect& dialect,
                                             const std::optional<Subset>& subset) {
  VariantRecipe whole = catalogue.variant_from_expression({set, "--ablate"});
  const std::string own = recipe::compiler_of(catalogue, whole); // also refuses a cycle
  const auto parts = parts_of(catalogue, whole, dialect);
  if (parts.size() < 2) {
    fail("--ablate: {} has no parts to take apart; name a set such as openssf, a sum a+b, or "
         "NAME=FLAGS",
         whole.name);
  }
  if (!own.empty()) {
    fail("--ablate: {} names its own compiler; leave that out, and use --cc {}", whole.name, own);
  }
  if (const std::string base = recipe::foundation_of(catalogue, whole); !base.empty()) {
    fail("--ablate: {} builds on {}, so its parts have no common baseline; name them with -v",
         whole.name, base);
  }
  catalogue.add(parts);
  if (subset) {
    return {sum_of(subset->parts, subset->name, {Role::subset, subset->parts})};
  }

  const Strings names = names_of(parts);
  whole.ablation = {Role::set, names};
  std::vector<VariantRecipe> variants{whole};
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
