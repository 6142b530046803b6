#include "base/recipe/includes.hpp"
#include "build/shim/options.hpp"
#include "study/plan/plan.hpp"

namespace flagcost::study {
namespace {

using recipe::Catalogue;
using recipe::Dialect;
using recipe::FlagSet;
using recipe::VariantRecipe;

// Groups the flags that mean something only together, such as -z now, or -UX followed by -DX=1.
std::vector<Strings> groups_of(const Strings& flags) {
  std::vector<Strings> groups;
  for (const auto& flag : flags) {
    const std::string last = groups.empty() ? "" : groups.back().back();
    const bool redefines = last.starts_with("-U") && flag.starts_with("-D" + last.substr(2));
    if (!redefines && last != "-Wl,-z" && !shim::find_option(last).takes_next_word(last)) {
      groups.emplace_back();
    }
    groups.back().push_back(flag);
  }
  return groups;
}

// Makes a variant of each flag that a variant has besides those that it includes.
std::vector<VariantRecipe> own_parts(const Catalogue& catalogue, VariantRecipe variant,
                                     const Dialect& dialect) {
  variant.spellings = recipe::own_spellings(variant);
  variant.includes.clear();
  variant.without.clear();
  const FlagSet own = resolve(catalogue, variant, dialect);
  std::vector<VariantRecipe> parts;
  Strings implied;
  for (const auto& [flags, field] :
       {std::pair{own.flags, &FlagSet::flags}, {own.link_flags, &FlagSet::link_flags}}) {
    for (const auto& group : groups_of(flags)) {
      VariantRecipe& part = parts.emplace_back(VariantRecipe{.name = join(group, "_")});
      part.spellings[""].*field = group;
      append_new(implied, resolve(catalogue, part, dialect).mitigations);
    }
  }
  // The flags stay one part if, taken one by one, they would not give all that the variant does.
  const bool inseparable = !own.link_sources.empty() || !own.settings.empty() || own.unsupported ||
                           !own.turns_off.empty() || !without(own.mitigations, implied).empty();
  variant.name += "-own";
  return inseparable ? std::vector{variant} : parts;
}

// Splits a set into its parts, in the order written: the variants that it includes, down to those
// that include no more, and then its own flags one by one. Its includes must have no cycle.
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
