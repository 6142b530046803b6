#pragma once

#include "base/recipe/catalogue.hpp"

// What is left of a variant and of those that it includes, once its `without` is applied.
namespace flagcost::recipe {

struct Include {
  VariantRecipe recipe; // if something is taken out of it, its name and `without` say so
  bool is_optional = false;
};

// Throws Error for a cycle, an unknown name, or a `without` that names no part of the variant.
std::vector<Include> included_by(const Catalogue& catalogue, const VariantRecipe& variant);

Spellings own_spellings(const VariantRecipe& variant);

} // namespace flagcost::recipe
