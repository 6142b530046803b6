#include "recipe/catalogue.hpp"

namespace flagcost::recipe {
namespace {

// Splits -Wa,a,b and -Wl,-z,a,-z,b, so that each option can be looked up alone.
Strings single_options(const Strings& flags) {
  static const std::map<std::string, std::string> takes_next_word{
      {"-Xassembler", "-Wa,"}, {"-D", "-D"}, {"-z", "-Wl,-z,"}};
  Strings options;
  std::string pending;
  for (const auto& flag : flags) {
    if (takes_next_word.contains(flag)) {
      pending = takes_next_word.at(flag);
      continue;
    }
    const std::string whole = std::exchange(pending, "") + flag;
    if (!whole.starts_with("-Wa,") && !whole.starts_with("-Wl,") && !whole.starts_with("-Wp,")) {
      options.push_back(whole);
      continue;
    }
    const std::string prefix = whole.starts_with("-Wp,") ? "" : whole.substr(0, 4);
    for (const auto& part : split(replace_all(whole.substr(4), "-z,", "-z "), ',')) {
      options.push_back(prefix + replace_all(part, "-z ", "-z,"));
    }
  }
  return options;
}

// Options with the same stem, such as -O2 and -O3, replace each other. An option that only adds to
// earlier ones has no stem.
std::optional<std::string> stem_of(const std::string& option) {
  for (const std::string_view additive : {"-fsanitize", "-fno-sanitize", "-Werror", "-Wl,"}) {
    if (option.starts_with(additive)) {
      return std::nullopt;
    }
  }
  for (const std::string_view family : {"-fstack-protector", "-O"}) {
    if (option.starts_with(family)) {
      return std::string(family);
    }
  }
  return contains(option, "=") ? std::optional(option.substr(0, option.rfind('='))) : std::nullopt;
}

// A variant has such an option only to keep a feature out of its own measurement. In a sum, it
// gives way to another part that turns the feature on.
bool switches_off(const std::string& option) {
  return option.ends_with("=none") || option.ends_with("=no") || option.ends_with("=keep");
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
  for (const auto& source : part.link_sources) {
    if (std::ranges::count(sum.link_sources, source) == 0) {
      sum.link_sources.push_back(source);
    }
  }
  append_new(sum.mitigations, part.mitigations);
  append_new(sum.settings, part.settings);
  sum.conflicts.insert(part.conflicts.begin(), part.conflicts.end());
  sum.lists_mitigations = sum.lists_mitigations || part.lists_mitigations;
  sum.unsupported = sum.unsupported ? sum.unsupported : part.unsupported;
}

// Appends the flags of an included variant. Throws Error if they would undo earlier ones.
void add_part(FlagSet& sum, FlagSet part, const std::string& name) {
  check_conflicts(sum, part, name);
  check_conflicts(part, sum, name);
  for (const auto& earlier : single_options(sum.flags)) {
    for (const auto& later : single_options(part.flags)) {
      if (earlier == later || !stem_of(later) || stem_of(later) != stem_of(earlier)) {
        continue;
      }
      if (switches_off(later)) {
        std::erase(part.flags, later);
      } else if (switches_off(earlier)) {
        std::erase(sum.flags, earlier);
      } else {
        fail("'{}' cannot be built: {} would replace {}. Measure the parts as separate variants",
             name, later, earlier);
      }
    }
  }
  append_set(sum, part);
}

// Sums the spellings that apply to a compiler.
FlagSet spell(const Spellings& spellings, const Dialect& dialect,
              const Implications& implications) {
  FlagSet set;
  const std::string versioned = fmt::format("{}-{}", dialect.family, dialect.major_version);
  for (const auto& key : {std::string(), dialect.family, versioned, dialect.architecture}) {
    if (spellings.contains(key)) {
      append_set(set, spellings.at(key));
    }
  }
  Strings all_flags = set.flags;
  append(all_flags, set.link_flags);
  for (const auto& option : single_options(all_flags)) {
    if (!set.lists_mitigations && implications.contains(option)) {
      append_new(set.mitigations, implications.at(option));
    }
  }
  return set;
}

// Computes a result for a variant from the results for those that it includes, by calling
// combine(variant, results) from the innermost variants outwards.
template <typename Result, typename Combine>
Result fold_includes(const Catalogue& catalogue, const VariantRecipe& variant,
                     const Combine& combine) {
  constexpr std::size_t most_includes = 500;
  std::size_t count = 0;
  Strings path;
  const std::function<Result(const VariantRecipe&)> fold = [&](const VariantRecipe& whole) {
    std::vector<Result> results;
    for (const auto& included : whole.includes) {
      if (contains(path, included.name)) {
        fail("{}: '{}' includes itself; remove it from 'includes'", included.place, included.name);
      }
      if (++count > most_includes) {
        fail("{}: a variant may include at most {} others, directly or not; flatten it",
             included.place, most_includes);
      }
      path.push_back(included.name);
      results.push_back(fold(catalogue.variant(included)));
      path.pop_back();
    }
    return combine(whole, results);
  };
  return fold(variant);
}

} // namespace

FlagSet resolve(const Catalogue& catalogue, const VariantRecipe& variant, const Dialect& dialect) {
  return fold_includes<FlagSet>(
      catalogue, variant, [&](const VariantRecipe& whole, const std::vector<FlagSet>& parts) {
        FlagSet sum;
        for (const auto& part : parts) {
          add_part(sum, part, whole.name);
        }
        append_set(sum, spell(whole.spellings, dialect, catalogue.all().implications));
        return sum;
      });
}

FlagSet resolve(const StudyRecipe& study, const Dialect& dialect) {
  return spell(study.spellings, dialect, {});
}

std::string compiler_of(const Catalogue& catalogue, const VariantRecipe& variant) {
  return fold_includes<std::string>(
      catalogue, variant, [](const VariantRecipe& whole, const Strings& parts) {
        const Strings named = distinct(whole.compiler.empty() ? parts : Strings{whole.compiler});
        if (named.size() > 1) {
          fail("'{}' cannot be built: its parts ask for the compilers {}", whole.name,
               join(named, " and "));
        }
        return join(named, "");
      });
}

void check_references(const Catalogue& catalogue) {
  for (const auto& variant : catalogue.all().variants) {
    compiler_of(catalogue, variant); // follows every include
  }
  for (const auto& study : catalogue.all().studies) {
    for (const auto& name : study.workloads) {
      catalogue.workload_from_expression(name);
    }
    for (const auto& expression : study.variants) {
      catalogue.variant_from_expression(expression);
    }
  }
}

} // namespace flagcost::recipe
