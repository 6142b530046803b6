#include "study/plan/parts.hpp"

#include "base/recipe/includes.hpp"
#include "base/recipe/options.hpp"
#include "base/support/shell_words.hpp"
#include "build/shim/command_line.hpp"

namespace flagcost::study {
namespace {

using recipe::Catalogue;
using recipe::Dialect;
using recipe::FlagSet;
using recipe::VariantRecipe;

// Under clang, flags for the assembler need one that chooses it, which is then no part by itself.
Strings assembler_choices_in(const Strings& flags) {
  const shim::CommandLine line(flags);
  return filtered(flags, [&](const std::string& flag) {
    return line.has(shim::Purpose::assembler) &&
           shim::find_option(flag).purpose == shim::Purpose::assembler_choice;
  });
}

// Groups the flags that mean something only together, such as -z now, or -UX followed by -DX=1.
std::vector<Strings> groups_of(const Strings& flags) {
  std::vector<Strings> groups;
  for (const auto& flag : without(flags, assembler_choices_in(flags))) {
    const std::string last = groups.empty() ? "" : groups.back().back();
    const bool redefines = last.starts_with("-U") && flag.starts_with("-D" + last.substr(2));
    if (!redefines && last != "-Wl,-z" && !shim::find_option(last).takes_next_word(last)) {
      groups.emplace_back();
    }
    groups.back().push_back(flag);
  }
  return groups;
}

// Makes a variant of each flag and variable that a variant has besides those that it includes.
std::vector<VariantRecipe> own_parts(const Catalogue& catalogue, VariantRecipe variant,
                                     const Dialect& dialect) {
  variant.spellings = recipe::own_spellings(variant);
  variant.includes.clear();
  variant.without.clear();
  const FlagSet own = resolve(catalogue, variant, dialect);
  std::vector<VariantRecipe> parts;
  const auto add_parts = [&](Strings FlagSet::* field, const char* key) {
    for (Strings group : groups_of(own.*field)) {
      const std::string name = join(group, "_");
      if (shim::CommandLine(group).has(shim::Purpose::assembler)) {
        append(group, assembler_choices_in(own.*field));
      }
      parts.push_back({.name = field == &FlagSet::settings ? name_of_variable(name) : name});
      parts.back().spellings[key].*field = group;
    }
  };
  add_parts(&FlagSet::flags, "");
  add_parts(&FlagSet::link_flags, "");
  if (variant.is_from_flags || parts.empty()) {
    add_parts(&FlagSet::rust_flags, recipe::rust_key);
  } else if (variant.spellings.contains(recipe::rust_key)) {
    parts.front().spellings[recipe::rust_key].rust_flags = own.rust_flags;
  }
  add_parts(&FlagSet::settings, "");
  Strings implied;
  for (const VariantRecipe& part : parts) {
    append_new(implied, resolve(catalogue, part, dialect).mitigations);
  }
  // The flags stay one part if, taken one by one, they would not give all that the variant does.
  const bool inseparable = !own.link_sources.empty() || own.unsupported ||
                           (!own.settings.empty() && !variant.is_from_flags) ||
                           !own.turns_off.empty() || !without(own.mitigations, implied).empty();
  variant.name += "-own";
  return inseparable ? std::vector{variant} : parts;
}

// The flags for rustc go with those for C, so they count only where there are no others.
Strings options_in(const Flags& flags, const Strings& settings) {
  Strings options = flags.all().empty() ? flags.rust : recipe::single_options(flags.all());
  append(options, settings);
  return without(options, assembler_choices_in(flags.all()));
}

} // namespace

std::vector<VariantRecipe> parts_of(const Catalogue& catalogue, const VariantRecipe& set,
                                    const Dialect& dialect) {
  std::vector<VariantRecipe> parts;
  const auto add_new = [&](const std::vector<VariantRecipe>& more) {
    for (const auto& part : more) {
      if (!find_by(parts, part.name, &VariantRecipe::name)) {
        parts.push_back(part);
      }
    }
  };
  for (const auto& [part, is_optional] : included_by(catalogue, set)) {
    if (!is_optional || !resolve(catalogue, part, dialect).unsupported) {
      add_new(part.includes.empty() ? std::vector{part} : parts_of(catalogue, part, dialect));
    }
  }
  add_new(own_parts(catalogue, set, dialect));
  return parts;
}

VariantRecipe sum_of(const Strings& parts, const std::string& name, AblationRole role) {
  VariantRecipe variant{.name = name, .text = join(parts, " + "), .ablation = std::move(role)};
  for (const auto& part : parts) {
    variant.includes.push_back({part, "--ablate"});
  }
  return variant;
}

VariantParts::VariantParts(const Plan& plan, const Variant& variant)
    : _whole(variant), _names{variant.name.substr(0, variant.name.find('@'))},
      _options{{_names.front(), options_in(variant.flags, variant.settings)}} {
  const build::Toolchain* const toolchain = plan.toolchain_of(variant);
  _recipe =
      plan.recipes ? find_by(plan.recipes->variants, variant.name, &VariantRecipe::name) : nullptr;
  if (!toolchain || !_recipe || variant.ablation.role != Role::none || !variant.training.empty()) {
    return;
  }
  _dialect = toolchain->identity().dialect;
  _common = recipe::spell(plan.recipes->common, _dialect);
  const auto parts = parts_of(plan.recipes->catalogue, *_recipe, _dialect);
  if (parts.size() < 2) {
    return;
  }
  _catalogue = plan.recipes->catalogue;
  _catalogue->add(parts);
  _names = names_of(parts);
  for (const VariantRecipe& part : parts) {
    const FlagSet own = resolve(*_catalogue, part, _dialect);
    _options[part.name] = options_in(flags_of({}, own), own.settings);
  }
}

Variant VariantParts::spelled(VariantRecipe recipe) const {
  if (const std::string base = recipe::foundation_of(*_catalogue, *_recipe); !base.empty()) {
    recipe.builds_on = {base, "builds_on"};
  }
  Variant variant = _whole;
  variant.name = recipe.name;
  set_flags(variant, _common, resolve(*_catalogue, with_foundation(*_catalogue, recipe), _dialect));
  return variant;
}

Variant VariantParts::with(const Strings& parts) const {
  const Strings in_order =
      filtered(_names, [&](const std::string& name) { return contains(parts, name); });
  if (in_order == _names) {
    return _whole;
  }
  return spelled(
      sum_of(in_order, parts.empty() ? "none of " + _whole.name : join(in_order, "+"), {}));
}

// A ~ takes out an included variant by its name, and any other part by its options.
std::string VariantParts::expression_without(const Strings& parts) const {
  if (_recipe->is_from_flags) {
    const FlagSet left =
        resolve(*_catalogue, sum_of(flagcost::without(_names, parts), "", {}), _dialect);
    Strings words = left.settings;
    append(words, left.flags);
    append(words, left.rust_flags);
    return _recipe->name + "=" + quote_words(words);
  }
  std::string expression = _recipe->stem;
  for (const std::string& part : parts) {
    const VariantRecipe& recipe = _catalogue->variant({part});
    const bool is_included = !recipe.defined_as.empty() && !part.ends_with("-own");
    for (const std::string& name : is_included ? Strings{recipe.defined_as} : _options.at(part)) {
      constexpr std::string_view keyword = "-Wl,-z,";
      expression += "~" + (name.starts_with(keyword) ? name.substr(keyword.size()) : name);
    }
  }
  return expression + (_whole.named_compiler.empty() ? "" : "@" + _whole.named_compiler);
}

Variant VariantParts::without(const Strings& parts) const {
  const std::string expression = expression_without(parts);
  VariantRecipe recipe = _catalogue->variant_from_expression({expression, _whole.name});
  recipe.name = expression;
  return spelled(recipe);
}

} // namespace flagcost::study
