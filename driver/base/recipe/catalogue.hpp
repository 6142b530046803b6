#pragma once

#include "base/recipe/recipe.hpp"

namespace flagcost::recipe {

// The built-in definitions and the user's. A definition replaces an earlier one of the same name.
class Catalogue {
public:
  // Reads all recipes below the folder. `mitigations` are the names that variants may promise.
  Catalogue(const fs::path& built_in, Strings mitigations);

  // Adds a user's file and returns what it defines.
  Definitions add_file(const fs::path& path);
  void add(const std::vector<VariantRecipe>& variants);

  // For an unknown name, the next four throw Error with its place and the nearest known name.
  const StudyRecipe& study(const Reference& name) const;
  const VariantRecipe& variant(const Reference& name) const;
  // The expression is a name, which may be followed by values of parameters, as in zstd:level=9.
  Workload workload_from_expression(const Reference& expression) const;
  // The expression is a name, a sum such as a+b, a set less a part as in a~b, or NAME=FLAGS. Each
  // may have @COMPILER after it.
  VariantRecipe variant_from_expression(const Reference& expression) const;

  const Definitions& all() const { return _all; }

private:
  Strings _mitigations;
  Definitions _all;
};

// Whether a command-line argument is the path of a file rather than the name of a definition.
bool names_recipe_file(std::string_view argument);

// Works out the flags of a variant and of all that it includes. Throws Error if included variants
// conflict.
FlagSet resolve(const Catalogue& catalogue, const VariantRecipe& variant, const Dialect& dialect);

// What a variant promises for an architecture, whichever compiler has it.
FlagSet promised_by(const Catalogue& catalogue, const VariantRecipe& variant,
                    const std::string& architecture);

// Sums the spellings that apply to a compiler. Unless they list their mitigations, they promise
// those that `implications` has for their flags.
FlagSet spell(const Spellings& spellings, const Dialect& dialect,
              const Implications& implications = {});

// The compiler that a variant, or one that it includes, asks for. It is empty if none does.
std::string compiler_of(const Catalogue& catalogue, const VariantRecipe& variant);

// The same for the variant that it builds on, whose flags its baseline must have too.
std::string foundation_of(const Catalogue& catalogue, const VariantRecipe& variant);

bool is_or_includes(const Catalogue& catalogue, const VariantRecipe& variant,
                    const std::string& name);

// Both throw Error for the first name that the definitions use and do not define.
void check_references(const Catalogue& catalogue);
void check_candidates(const std::vector<CandidateRecipe>& candidates);

} // namespace flagcost::recipe
