#pragma once

#include "recipe/recipe.hpp"

namespace flagcost::recipe {

// Every definition in reach: the built-in ones, and the user's, which replace those of their name.
class Catalogue {
public:
  // Reads all recipes below the folder. `mitigations` are the names that variants may promise.
  Catalogue(const fs::path& built_in, Strings mitigations);

  // Adds a user's file and returns what it defines.
  File add_file(const fs::path& path);

  void add(const std::vector<VariantRecipe>& variants);

  // These throw Error with the reference's place and the nearest name.
  const StudyRecipe& study(const Reference& name) const;
  const Workload& workload(const Reference& name) const;
  const VariantRecipe& variant(const Reference& name) const;

  // A name, which may choose values of parameters, as in zstd:level=9.
  Workload workload_from_expression(const Reference& expression) const;
  // A name, NAME=FLAGS or a sum a+b. A name or sum may end in @COMPILER.
  VariantRecipe variant_from_expression(const Reference& expression) const;

  const File& all() const { return _all; }

private:
  Strings _mitigations;
  File _all;
};

// Whether a command-line argument means a file rather than a name.
bool names_recipe_file(std::string_view argument);

} // namespace flagcost::recipe
