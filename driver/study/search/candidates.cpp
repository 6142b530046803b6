#include "study/search/candidates.hpp"

#include "audit/mitigations/audit.hpp"
#include "base/support/quantity.hpp"
#include "build/builder/profile.hpp"

#include <cmath>

namespace flagcost::study {
namespace {

constexpr std::array flag_lists{&Flags::compile, &Flags::link};

} // namespace

Candidates::Candidates(const Plan& plan)
    : _baseline(plan.study.variants.front()), _variant(plan.study.variants.back()),
      _workload(plan.study.workloads.front().family), _wanted(plan.wanted_candidates) {
  const recipe::Dialect& dialect = plan.toolchains.at(_variant.name)->identity().dialect;
  for (const auto& recipe : plan.candidates) {
    Candidate& candidate = _all.emplace_back(Candidate{recipe.name, recipe});
    if (!recipe.workloads.empty() && !contains(recipe.workloads, _workload)) {
      candidate.recipe.includes.clear();
      continue;
    }
    const recipe::FlagSet set = spell(recipe.spellings, dialect);
    const Flags flags{set.flags, set.link_flags};
    candidate.unsupported = set.unsupported;
    for (const auto list : flag_lists) {
      for (const auto& flag : flags.*list) {
        const Strings mitigations = recipe::implied_by({flag}, plan.implications);
        append_new(candidate.mitigations, mitigations);
        ((mitigations.empty() ? candidate.optimisations : candidate.spellings).*list)
            .push_back(flag);
      }
    }
  }
}

const Candidates::Candidate& Candidates::named(const std::string& name) const {
  require_known(name, names_of(_all), "the recipes no longer have the candidate '{}'", name);
  return *find_by(_all, name, &Candidate::name);
}

std::optional<std::string> Candidates::why_unfit(const Candidate& candidate) const {
  for (const auto& part : extended(names_of(candidate.recipe.needs), candidate.name)) {
    for (const auto& mitigation : named(part).mitigations) {
      if (!contains(without(_variant.mitigations, _baseline.mitigations), mitigation)) {
        return fmt::format("it is for {}, which {} does not add", mitigation, _variant.name);
      }
      if (!audit::mitigation_named(mitigation).has_one_strength) {
        return fmt::format("it changes the flag for {}, whose levels are not equally strong",
                           mitigation);
      }
    }
    if (named(part).unsupported) {
      return named(part).unsupported;
    }
  }
  return std::nullopt;
}

Strings Candidates::in_order(const std::map<ConstructKind, double>& costs,
                             std::map<std::string, std::string>& not_tried) const {
  // A candidate is dropped if the kind of code that it helps has less than this share of the cost.
  constexpr double least_share = 0.02;
  std::map<std::string, double> promise;
  Strings order;
  for (const Candidate& candidate : _all) {
    const Strings needed = names_of(candidate.recipe.needs);
    const Strings own_flags = flags_of(without(extended(needed, candidate.name), needed));
    // One for another workload is mentioned only if the user has picked it.
    const bool is_for_other =
        !candidate.recipe.workloads.empty() && !contains(candidate.recipe.workloads, _workload);
    if (!contains(_wanted, candidate.name) || (is_for_other && _wanted.size() == _all.size())) {
      continue;
    }
    if (without(own_flags, _variant.flags.all()).empty()) {
      not_tried[candidate.name] = own_flags.empty() ? "it is for another compiler or workload"
                                                    : "the variant has its flags already";
      continue;
    }
    // One that does not say what it helps is its user's own idea for this program, and goes first.
    double& share = promise[candidate.name] = candidate.recipe.helps.empty() ? HUGE_VAL : 0;
    for (const ConstructKind kind : candidate.recipe.helps) {
      share += costs.contains(kind) ? std::max(costs.at(kind), 0.0) : 0;
    }
    if (const auto reason = why_unfit(candidate)) {
      not_tried[candidate.name] = *reason;
    } else if (!costs.empty() && share < least_share) {
      not_tried[candidate.name] =
          fmt::format("the code that it helps has {} of the cost", format_share(share));
    } else {
      order.push_back(candidate.name);
    }
  }
  std::ranges::stable_sort(order, std::greater(), [&](auto& name) { return promise.at(name); });
  return order;
}

Strings Candidates::extended(Strings parts, const std::string& candidate) const {
  const recipe::CandidateRecipe& recipe = named(candidate).recipe;
  if (without(names_of(recipe.needs), parts).empty()) {
    append_new(parts, names_of(recipe.includes));
    // One that only bundles others is no part itself.
    if (recipe.includes.empty() || !flags_of({candidate}).empty()) {
      append_new(parts, {candidate});
    }
  }
  return parts;
}

Flags Candidates::sum_of(const Strings& parts, Flags Candidate::* kind) const {
  Flags sum;
  for (const auto& part : parts) {
    for (const auto list : flag_lists) {
      append(sum.*list, named(part).*kind.*list);
    }
  }
  return sum;
}

Strings Candidates::flags_of(const Strings& parts) const {
  Strings flags = sum_of(parts, &Candidate::optimisations).all();
  append(flags, sum_of(parts, &Candidate::spellings).all());
  return flags;
}

Strings Candidates::cautions_of(const Strings& parts) const {
  return without(transformed(parts, [&](auto& part) { return named(part).recipe.note; }), {""});
}

// The optimisations follow the flags that the baseline and the variant have in common. The
// variant's own come after them, and so cannot be undone.
Variant Candidates::optimised(Variant variant, const Strings& parts,
                              const std::string& training) const {
  const Flags added = sum_of(parts, &Candidate::optimisations);
  for (const auto list : flag_lists) {
    const Strings& plain = _baseline.flags.*list;
    const auto common = std::ranges::mismatch(plain, _variant.flags.*list).in1 - plain.begin();
    Strings& flags = variant.flags.*list;
    flags.insert(flags.begin() + common, (added.*list).begin(), (added.*list).end());
  }
  variant.description = fmt::format("{} with {}", variant.name, join(parts, ", "));
  variant.name += "-tuned";
  variant.training = contains(added.compile, build::profile_flag) ? training : "";
  return variant;
}

Variant Candidates::tuned_variant(const Strings& parts, const std::string& training) const {
  Variant variant = optimised(_variant, parts, training);
  const Flags spellings = sum_of(parts, &Candidate::spellings);
  for (const auto list : flag_lists) {
    append(variant.flags.*list, spellings.*list);
  }
  variant.as_protected_as = _variant.name;
  return variant;
}

Variant Candidates::tuned_baseline(const Strings& parts, const std::string& training) const {
  return optimised(_baseline, parts, training);
}

} // namespace flagcost::study
