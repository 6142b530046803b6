#include "base/recipe/includes.hpp"
#include "base/recipe/options.hpp"
#include "base/recipe/variables.hpp"

namespace flagcost::recipe {
namespace {

// A variant has such an option only to keep a feature out of its own measurement. In a sum, it
// gives way to another part that turns the feature on.
bool switches_off(const std::string& option) {
  return option.ends_with("=none") || option.ends_with("=no") || option.ends_with("=keep") ||
         option.ends_with("=uninitialized") || option.ends_with("=off");
}

void check_conflicts(const FlagSet& one, const FlagSet& other, const std::string& sum) {
  for (const auto& [mitigation, reason] : one.conflicts) {
    if (contains(other.mitigations, mitigation)) {
      fail("'{}' cannot be built: {}. Measure the parts as separate variants", sum, reason);
    }
  }
}

// Appends flags without any check, so that they may replace earlier ones.
void append_set(FlagSet& sum, const FlagSet& part) {
  append(sum.flags, part.flags);
  append(sum.link_flags, part.link_flags);
  append(sum.rust_flags, part.rust_flags);
  append_new(sum.not_for_rust, part.not_for_rust);
  for (const auto& source : part.link_sources) {
    if (std::ranges::count(sum.link_sources, source) == 0) {
      sum.link_sources.push_back(source);
    }
  }
  append_new(sum.mitigations, part.mitigations);
  append_new(sum.asked_only_of_programs, part.asked_only_of_programs);
  for (const auto& setting : part.settings) {
    add_setting(sum.settings, setting);
  }
  append_new(sum.turns_off, part.turns_off);
  sum.turns_off = without(sum.turns_off, sum.mitigations);
  append_new(sum.left_out, part.left_out);
  sum.conflicts.insert(part.conflicts.begin(), part.conflicts.end());
  sum.lists_mitigations = sum.lists_mitigations || part.lists_mitigations;
  sum.unsupported = sum.unsupported ? sum.unsupported : part.unsupported;
}

[[noreturn]] void refuse_sum(const std::string& sum, const std::string& later,
                             const std::string& earlier) {
  fail("'{}' cannot be built: {} would replace {}. Measure the parts as separate variants", sum,
       later, earlier);
}

// Where both lists set the same thing, the one that only switches it off gives way.
void reconcile(Strings& earlier_flags, Strings& later_flags, const std::string& sum) {
  for (const auto& earlier : single_options(earlier_flags)) {
    for (const auto& later : single_options(later_flags)) {
      if (earlier == later || !stem_of(later) || stem_of(later) != stem_of(earlier)) {
        continue;
      }
      if (switches_off(later)) {
        std::erase(later_flags, later);
      } else if (switches_off(earlier)) {
        std::erase(earlier_flags, earlier);
      } else {
        refuse_sum(sum, later, earlier);
      }
    }
  }
}

// Appends the flags of an included variant. Throws Error if they would undo earlier ones.
void add_part(FlagSet& sum, FlagSet part, const std::string& name) {
  check_conflicts(sum, part, name);
  check_conflicts(part, sum, name);
  // What one of them asks of all files stays so.
  const Strings of_all = without(sum.mitigations, sum.asked_only_of_programs);
  sum.asked_only_of_programs =
      without(sum.asked_only_of_programs, without(part.mitigations, part.asked_only_of_programs));
  part.asked_only_of_programs = without(part.asked_only_of_programs, of_all);
  reconcile(sum.flags, part.flags, name);
  reconcile(sum.rust_flags, part.rust_flags, name);
  for (const auto& setting : part.settings) {
    if (const auto replaced = add_setting(sum.settings, setting)) {
      refuse_sum(name, setting, *replaced);
    }
  }
  append_set(sum, part);
}

bool is_only_for_linker(const std::string& option) {
  return option.starts_with("-Wl,") || option.starts_with("-l") || option.starts_with("-L") ||
         option.starts_with("-fuse-ld");
}

} // namespace

FlagSet spell(const Spellings& spellings, const Dialect& dialect,
              const Implications& implications) {
  FlagSet set;
  Strings keys{"", dialect.family, fmt::format("{}-{}", dialect.family, dialect.major_version)};
  const std::string before = dialect.family + "-before-";
  for (const auto& key : std::views::keys(spellings)) {
    if (key.starts_with(before) && dialect.major_version > 0 &&
        dialect.major_version < parse_number(key.substr(before.size()))) {
      keys.push_back(key);
    }
  }
  keys.push_back(dialect.architecture);
  append(keys, dialect.architecture == "x86-64" ? Strings{rust_key} : Strings());
  for (const auto& key : keys) {
    if (spellings.contains(key)) {
      append_set(set, spellings.at(key));
    }
  }
  Strings all_flags = set.flags;
  append(all_flags, set.link_flags);
  append(all_flags, set.rust_flags);
  append_new(set.mitigations,
             set.lists_mitigations ? Strings() : implied_by(all_flags, implications));
  return set;
}

FlagSet resolve(const Catalogue& catalogue, const VariantRecipe& variant, const Dialect& dialect) {
  std::vector<std::pair<std::string, FlagSet>> parts;
  for (const auto& [recipe, is_optional] : included_by(catalogue, variant)) {
    FlagSet set = resolve(catalogue, recipe, dialect);
    if (is_optional && set.unsupported) {
      set = {.left_out = {fmt::format("{} ({})", recipe.defined_as, *set.unsupported)}};
    }
    parts.emplace_back(recipe.name, set);
  }
  // A part that turns mitigations off comes first, so that the others turn theirs on again.
  std::ranges::stable_partition(parts,
                                [](const auto& part) { return !part.second.turns_off.empty(); });
  FlagSet sum;
  for (const auto& [name, set] : parts) {
    add_part(sum, set, variant.name);
  }
  for (const auto& [name, set] : parts) {
    if (!set.turns_off.empty() && without(set.turns_off, sum.mitigations).empty()) {
      fail("'{}' cannot be built: its other parts turn on all that {} turns off. Take that out of "
           "them with ~",
           variant.name, name);
    }
  }
  FlagSet own = spell(own_spellings(variant), dialect, catalogue.all().implications);
  if (!variant.spellings.contains(rust_key) &&
      !std::ranges::all_of(single_options(own.flags), is_only_for_linker)) {
    const std::string& name = variant.defined_as.empty() ? variant.name : variant.defined_as;
    own.not_for_rust = {variant.includes.empty() ? name : "the other flags of " + name};
  }
  append_set(sum, own);
  return sum;
}

FlagSet promised_by(const Catalogue& catalogue, const VariantRecipe& variant,
                    const std::string& architecture) {
  for (const char* family : {"gcc", "clang"}) {
    if (FlagSet set = resolve(catalogue, variant, {family, 0, architecture}); !set.unsupported) {
      return set;
    }
  }
  return {};
}

Strings implied_by(const Strings& flags, const Implications& implications) {
  Strings mitigations;
  for (const auto& option : single_options(flags)) {
    append_new(mitigations, implications.contains(option) ? implications.at(option) : Strings());
  }
  return mitigations;
}

} // namespace flagcost::recipe
