#include "base/recipe/includes.hpp"

#include "base/recipe/options.hpp"

namespace flagcost::recipe {
namespace {

// Lists a variant and all that it includes, directly or not. Throws Error for a cycle.
std::vector<const VariantRecipe*> family_of(const Catalogue& catalogue,
                                            const VariantRecipe& variant) {
  constexpr std::size_t most_includes = 500;
  std::vector<const VariantRecipe*> family;
  Strings path;
  const std::function<void(const VariantRecipe&)> visit = [&](const VariantRecipe& whole) {
    family.push_back(&whole);
    for (const auto& included : whole.includes) {
      if (contains(path, included.name)) {
        fail("{}: '{}' includes itself; remove it from 'includes'", included.place, included.name);
      }
      if (family.size() > most_includes) {
        fail("{}: a variant may include at most {} others, directly or not; flatten it",
             included.place, most_includes);
      }
      path.push_back(included.name);
      visit(catalogue.variant(included));
      path.pop_back();
    }
  };
  visit(variant);
  return family;
}

// An option without its value and its leading dashes, or the last word of one such as -Wl,-z,now.
std::string short_name_of(const std::string& option) {
  const std::string name = split(split(option, ',').back(), '=').front();
  return name.substr(std::min(name.find_first_not_of('-'), name.size()));
}

bool names_option(const std::string& name, const std::string& option) {
  return name == option || name == split(option, '=').front() || name == short_name_of(option);
}

// What `without` can take out of a variant, under any compiler.
struct Removable {
  Strings variants;
  Strings options;

  Removable(const Catalogue& catalogue, const VariantRecipe& variant) {
    for (const VariantRecipe* member : family_of(catalogue, variant)) {
      append_new(variants, names_of(member->includes));
      for (const FlagSet& set : std::views::values(member->spellings)) {
        append(options, single_options(set.flags));
        append(options, single_options(set.link_flags));
        append(options, set.rust_flags);
        append(options, set.settings);
      }
    }
  }

  bool has(const std::string& name) const {
    return contains(variants, name) ||
           std::ranges::any_of(options, std::bind_front(names_option, name));
  }
};

void check_without(const Catalogue& catalogue, const VariantRecipe& variant) {
  const Removable removable(catalogue, variant);
  Strings known = removable.variants;
  append_new(known, transformed(removable.options, short_name_of));
  for (const auto& [name, place] : variant.without) {
    if (!removable.has(name)) {
      require_known(name, known, "{}: {} has no part or flag '{}'", place, variant.defined_as,
                    name);
    }
  }
}

// The value that a variant gives a key, or else the one that those it includes agree on.
std::string inherited(const Catalogue& catalogue, const VariantRecipe& variant,
                      std::string_view what, std::string (*value_of)(const VariantRecipe&)) {
  const Strings values =
      distinct(transformed(included_by(catalogue, variant), [&](const auto& part) {
        return inherited(catalogue, part.recipe, what, value_of);
      }));
  const std::string own = value_of(variant);
  if (own.empty() && values.size() > 1) {
    fail("'{}' cannot be built: its parts ask for the {} {}", variant.name, what,
         join(values, " and "));
  }
  return own.empty() ? join(values, "") : own;
}

} // namespace

std::vector<Include> included_by(const Catalogue& catalogue, const VariantRecipe& variant) {
  check_without(catalogue, variant);
  std::vector<Include> parts;
  for (const auto& included : variant.includes) {
    if (find_by(variant.without, included.name, &Reference::name)) {
      continue;
    }
    Include part{catalogue.variant(included), contains(variant.optional_includes, included.name)};
    for (const auto& unwanted : variant.without) {
      if (Removable(catalogue, part.recipe).has(unwanted.name)) {
        part.recipe.name += "~" + unwanted.name;
        part.recipe.stem = part.recipe.name;
        part.recipe.without.push_back(unwanted);
      }
    }
    parts.push_back(std::move(part));
  }
  return parts;
}

Spellings own_spellings(const VariantRecipe& variant) {
  const auto is_unwanted = [&](const std::string& option) {
    return std::ranges::any_of(variant.without, [&](const Reference& unwanted) {
      return names_option(unwanted.name, option);
    });
  };
  Spellings spellings = variant.spellings;
  bool has_lost_first_flag = false;
  for (FlagSet& set : std::views::values(spellings)) {
    const Strings for_c = single_options(set.flags.empty() ? set.link_flags : set.flags);
    has_lost_first_flag = has_lost_first_flag || (!for_c.empty() && is_unwanted(for_c.front()));
    for (Strings* flags : {&set.flags, &set.link_flags, &set.rust_flags, &set.settings}) {
      // Flags stay as they are written, unless one of them goes.
      if (Strings options = single_options(*flags); std::erase_if(options, is_unwanted) > 0) {
        *flags = options;
      }
    }
  }
  // A recipe's table for rustc spells what its first flag does for C.
  if (has_lost_first_flag && !variant.is_from_flags) {
    spellings.erase(rust_key);
  }
  return spellings;
}

std::string compiler_of(const Catalogue& catalogue, const VariantRecipe& variant) {
  return inherited(catalogue, variant, "compilers",
                   [](const VariantRecipe& one) { return one.compiler; });
}

std::string foundation_of(const Catalogue& catalogue, const VariantRecipe& variant) {
  for (const VariantRecipe* member : family_of(catalogue, variant)) {
    if (member->builds_on) {
      catalogue.variant(*member->builds_on); // refuses an unknown name, with its place
    }
  }
  return inherited(catalogue, variant, "foundations", [](const VariantRecipe& one) {
    return one.builds_on.value_or(Reference()).name;
  });
}

bool is_or_includes(const Catalogue& catalogue, const VariantRecipe& variant,
                    const std::string& name) {
  return variant.stem == name ||
         std::ranges::any_of(included_by(catalogue, variant), [&](const Include& part) {
           return is_or_includes(catalogue, part.recipe, name);
         });
}

void check_references(const Catalogue& catalogue) {
  check_candidates(catalogue.all().candidates);
  for (const auto& variant : catalogue.all().variants) {
    compiler_of(catalogue, variant); // follows every include
    foundation_of(catalogue, variant);
  }
  for (const auto& study : catalogue.all().studies) {
    for (const auto& name : study.workloads) {
      catalogue.workload_from_expression(name);
    }
    for (const auto& expression : study.variants) {
      compiler_of(catalogue, catalogue.variant_from_expression(expression));
    }
  }
}

} // namespace flagcost::recipe
