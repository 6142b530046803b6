#include "results/compare/ablation.hpp"

namespace flagcost::compare {
std::optional<Ablation> ablation_of(const Table& table) {
  const auto& variants = table.study.variants;
  const Variant* set =
      find_by(variants, Role::set, [](const Variant& one) { return one.ablation.role; });
  if (!set || variants.front().ablation.role != Role::none || table.geomean_rows == 0) {
    return std::nullopt;
  }
  const auto mean_of = [&](const Variant* one) {
    return one ? table.geomeans[static_cast<std::size_t>(one - variants.data())] : std::nullopt;
  };
  const auto with_role = [&](Role role, const std::string& part) {
    return find_by(variants, AblationRole{role, {part}}, &Variant::ablation);
  };
  const double precision = table.study.settings.precision;
  Ablation ablation{.set = set->name, .whole = mean_of(set), .product = table.geomeans.front()};
  const Strings& parts = set->ablation.parts;
  for (const auto& name : parts) {
    const auto* alone = with_role(Role::alone, name);
    // With only two parts, the set without one part is the other part alone.
    const auto* without = parts.size() == 2
                              ? with_role(Role::alone, parts[name == parts[0] ? 1 : 0])
                              : with_role(Role::without, name);
    ablation.parts.push_back({name, mean_of(alone),
                              quotient(ablation.whole, mean_of(without), precision),
                              alone ? alone->description : ""});
    ablation.product = product(ablation.product, mean_of(alone), precision);
  }
  ablation.excess = quotient(ablation.whole, ablation.product, precision);
  for (const auto& variant : variants) {
    if (variant.ablation.role == Role::subset) { // a later subset replaces an earlier one
      ablation.subset = variant.name;
      ablation.subset_parts = variant.ablation.parts;
      ablation.subset_cost = mean_of(&variant);
    }
  }
  return ablation;
}

} // namespace flagcost::compare
