#pragma once

#include "recipe/catalogue.hpp"

// Works out the flags that a recipe gives for one compiler, following its includes.
namespace flagcost::recipe {

// What a compiler is, as far as that decides which spellings apply.
struct Dialect {
  std::string family; // "gcc" or "clang"
  unsigned major_version = 0;
};

// The flags of a variant and of all that it includes. Throws Error if included variants conflict.
FlagSet resolve(const Catalogue& catalogue, const VariantRecipe& variant, const Dialect& dialect);

// A study's common flags.
FlagSet resolve(const StudyRecipe& study, const Dialect& dialect);

// The compiler that a variant, or one that it includes, asks for. It is empty if none does.
std::string compiler_of(const Catalogue& catalogue, const VariantRecipe& variant);

// Splits a variant into the parts that an ablation measures, in the order written: the variants
// that it includes, down to those that include no more, and then its own flags one by one.
std::vector<VariantRecipe> parts_of(const Catalogue& catalogue, const VariantRecipe& set,
                                    const Dialect& dialect);

// Throws Error for the first name in a study or variant that the catalogue does not define.
void check_references(const Catalogue& catalogue);

} // namespace flagcost::recipe
