#pragma once

#include "study/plan/plan.hpp"

namespace flagcost::study {

// Splits a set into its parts, in the order written: the variants that it includes, down to those
// that include no more, and then its own flags one by one. Its includes must have no cycle.
std::vector<recipe::VariantRecipe> parts_of(const recipe::Catalogue& catalogue,
                                            const recipe::VariantRecipe& set,
                                            const recipe::Dialect& dialect);

// The parts must be in the catalogue.
recipe::VariantRecipe sum_of(const Strings& parts, const std::string& name, AblationRole role);

// A variant of a plan, taken apart as by --ablate. One that has no parts is its own only part.
class VariantParts {
public:
  VariantParts(const Plan& plan, const Variant& variant);

  const Strings& names() const { return _names; }
  // The single options that a part brings.
  const Strings& options_of(const std::string& part) const { return _options.at(part); }

  // Returns the variant with only these parts. Unless those are all, it must have several.
  Variant with(const Strings& parts) const;
  // Returns the variant without these parts, under a name that -v takes. Some part must be left.
  Variant without(const Strings& parts) const;

private:
  Variant spelled(recipe::VariantRecipe recipe) const;
  std::string expression_without(const Strings& parts) const;

  const Variant& _whole;
  Strings _names;
  std::map<std::string, Strings> _options;
  // The rest is set only if it has parts.
  std::optional<recipe::Catalogue> _catalogue; // with the parts
  const recipe::VariantRecipe* _recipe = nullptr;
  recipe::Dialect _dialect;
  recipe::FlagSet _common;
};

} // namespace flagcost::study
