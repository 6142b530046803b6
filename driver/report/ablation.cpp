#include "report/ablation.hpp"

#include "report/wording.hpp"

namespace flagcost::report {
namespace {

std::string describe_loss(const Ablation::Part& part) {
  const bool is_costly = part.alone && differs(*part.alone) && part.alone->ratio > 1;
  return fmt::format("Left out: {}{}. {}", part.name,
                     is_costly ? ""
                               : ", although its mean cost alone is not shown to be above zero",
                     part.purpose.empty() ? "Whatever it defends against is exposed."
                                          : "That gives up this defence. " + part.purpose + ".");
}

std::string_view interaction_in(const Slowdown& excess) {
  if (differs(excess)) {
    return "the costs do not add up";
  }
  return excess.verdict == stats::Verdict::unresolved
             ? "too uncertain to say whether the costs add up"
             : "the data show no interaction";
}

} // namespace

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

std::string describe(const Ablation& ablation) {
  Strings sentences{"'Added last' is the whole set against the set without that part."};
  if (ablation.excess) {
    sentences.push_back(
        fmt::format("Together the parts cost {}, and their costs alone multiply to {}. The whole "
                    "divided by that product is {}: {}.",
                    format_slowdown(*ablation.whole), format_slowdown(*ablation.product),
                    format_slowdown(*ablation.excess), interaction_in(*ablation.excess)));
  }
  if (ablation.subset_cost) {
    sentences.push_back(fmt::format("The column {} has {}; built and measured, it costs {}.",
                                    ablation.subset, join(ablation.subset_parts, ", "),
                                    format_slowdown(*ablation.subset_cost)));
    for (const auto& part : ablation.parts) {
      if (!contains(ablation.subset_parts, part.name)) {
        sentences.push_back(describe_loss(part));
      }
    }
  }
  return join(sentences, " ");
}

} // namespace flagcost::report
