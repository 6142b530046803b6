#include "study/explain/check_flags.hpp"

#include "base/recipe/options.hpp"
#include "study/plan/parts.hpp"

namespace flagcost::explain {
namespace {

constexpr std::array<std::string_view, 5> within_fhardened{"auto-var-init", "_GLIBCXX_ASSERTIONS",
                                                           "_FORTIFY_SOURCE=", "-fstack-protector",
                                                           "-fstack-clash"};

// A result file does not hold the user's recipes, so only built-in sets can be taken apart.
std::map<std::string, Strings> parts_by_name(const Variant& variant, bool is_clang) {
  std::map<std::string, Strings> options;
  try {
    const recipe::Catalogue catalogue = study::built_in_catalogue();
    const recipe::Dialect dialect{is_clang ? "clang" : "gcc"};
    const auto whole = catalogue.variant_from_expression({variant.name});
    for (const auto& part : whole.compiler.empty() ? study::parts_of(catalogue, whole, dialect)
                                                   : std::vector<recipe::VariantRecipe>()) {
      options[part.name] = recipe::single_options(resolve(catalogue, part, dialect).flags);
    }
  } catch (const Error&) {
    return {};
  }
  return options.size() > 1 ? options : std::map<std::string, Strings>();
}

} // namespace

CheckFlags::CheckFlags(const Variant& variant, const Variant& baseline)
    : _added(without(recipe::single_options(variant.flags.compile),
                     recipe::single_options(baseline.flags.compile))),
      _is_clang(contains(variant.tools.compiler, "clang")),
      _parts(parts_by_name(variant, _is_clang)) {
  const Strings of_all_loads{"lfence-after-load", "lvi-hardening", "seses", "slh"};
  _slows_all_code = without(variant.mitigations, of_all_loads) != variant.mitigations;
}

std::string CheckFlags::with(std::string_view piece) const {
  for (const std::string& flag : std::views::reverse(_added)) {
    if ((contains(flag, piece) && !flag.starts_with("-fno-") && !flag.starts_with("-U")) ||
        (flag == "-fhardened" && std::ranges::count(within_fhardened, piece) > 0)) {
      return flag;
    }
  }
  return "";
}

Strings CheckFlags::sanitizers() const {
  return filtered(_added, [](const std::string& flag) {
    return flag.starts_with("-fsanitize=") && !contains(flag, "cfi") && !contains(flag, "stack");
  });
}

Strings CheckFlags::limits_on_optimiser() const {
  return filtered(_added, [](const std::string& flag) {
    return flag.starts_with("-fno-strict-") || flag == "-fwrapv";
  });
}

bool CheckFlags::any() const {
  return !sanitizers().empty() || !with("_LIBCPP_HARDENING").empty() ||
         std::ranges::any_of(within_fhardened,
                             [&](std::string_view piece) { return !with(piece).empty(); });
}

std::string CheckFlags::part_with(const std::string& flag) const {
  const Strings flags = split(flag, ' ');
  Strings parts;
  for (const auto& [name, options] : _parts) {
    append(parts, without(flags, options) == flags ? Strings() : Strings{name});
  }
  return join(parts, " or ");
}

} // namespace flagcost::explain
