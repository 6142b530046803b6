#include "study/search/subset_search.hpp"
#include "results/compare/compare.hpp"

#include <cmath>

namespace flagcost::study {
namespace {

using RowCosts = std::vector<double>; // the logarithm of a slowdown for each row, or for the mean

Role role_of(const Variant& variant) {
  return variant.ablation.role;
}

// Takes one number from the slowdown in each row of a variant. A row without an interval gets an
// infinite cost, which rules the variant out.
RowCosts each_row(const compare::Table& table, BudgetOn on, const AblationRole& role,
                  double (*take)(const compare::Slowdown&)) {
  const auto& variants = table.study.variants;
  const auto column = static_cast<std::size_t>(
      std::ranges::find(variants, role, &Variant::ablation) - variants.begin());
  return transformed(compare::gated_slowdowns(table, column, on), [&](const auto& slowdown) {
    return slowdown && slowdown->interval ? take(*slowdown) : INFINITY;
  });
}

// A gain counts as no cost. It is likely to be noise or layout, and must not pay for another part.
RowCosts costs_alone(const compare::Table& table, BudgetOn on, const std::string& part) {
  return each_row(table, on, {Role::alone, {part}}, [](const compare::Slowdown& slowdown) {
    return compare::differs(slowdown) ? std::max(0.0, std::log(slowdown.ratio)) : 0;
  });
}

// Returns the last part that has a cost, or the last part if none has. Earlier parts have priority.
std::string part_to_drop(const compare::Table& table, BudgetOn on, const Strings& parts) {
  std::string last = parts.back();
  for (const auto& part : parts) {
    last = std::ranges::max(costs_alone(table, on, part)) > 0 ? part : last;
  }
  return last;
}

// Adds the last variant of `more`, and numbers its rounds after those that `results` has.
void add_variant(Results& results, const Results& more) {
  const Variant& variant = more.study.variants.back();
  results.study.variants.push_back(variant);
  for (const auto& workload : more.study.workloads) {
    results.set_build(more.build(workload.name, variant.name));
  }
  unsigned first_round = 0;
  for (const auto& run : results.runs) {
    first_round = std::max(first_round, run.round + 1);
  }
  for (const auto& run : more.runs) {
    results.runs.emplace_back(run).round += first_round;
  }
}

// Goes through the parts in order of priority, and keeps each one with which every row is still
// expected to fit the budget. The parts in `left_out` are not considered.
Strings propose_subset(const compare::Table& table, const compare::Budget& budget,
                       const Strings& left_out) {
  const double limit = std::log1p(budget.time.value());
  const AblationRole& set = std::ranges::find(table.study.variants, Role::set, role_of)->ablation;
  // The subset's own interval must fit too, and will be about as wide as the set's.
  RowCosts spent = each_row(table, budget.on, set, [](const compare::Slowdown& slowdown) {
    return std::log(slowdown.interval->second / slowdown.ratio);
  });
  for (double& margin : spent) {
    margin = std::min(margin, limit / 2);
  }
  Strings kept;
  for (const auto& part : set.parts) {
    RowCosts with_it = costs_alone(table, budget.on, part);
    std::ranges::transform(with_it, spent, with_it.begin(), std::plus());
    if (!contains(left_out, part) && std::ranges::max(with_it) <= limit) {
      kept.push_back(part);
      spent = with_it;
    }
  }
  return kept;
}

} // namespace

void search_subset(Results& results, StudyRequest request, const RunOptions& options,
                   const compare::Budget& budget, Progress& progress) {
  constexpr int most_tries = 3;
  const compare::Table table = compare::make_table(results);
  if (table.count_rows() == 0 || compare::proposal_fits(table, budget)) {
    return;
  }
  Strings left_out;
  for (int tries = 0; tries < most_tries; ++tries) {
    const Strings parts = propose_subset(table, budget, left_out);
    if (parts.empty()) {
      progress.say("no part of the set is left that could fit the budget");
      return;
    }
    const std::string name = fmt::format(
        "subset-{}", std::ranges::count(results.study.variants, Role::subset, role_of) + 1);
    progress.say(fmt::format("proposing {}: {}", name, join(parts, ", ")));
    request.subset = {name, parts};
    Plan plan = make_plan(request, options.jobs);
    for (Workload& workload : plan.study.workloads) { // a suite must keep its parts and rows
      const Workload& stored = *find_by(results.study.workloads, workload.name, &Workload::name);
      if (stored.is_suite()) {
        workload.parts = stored.parts;
        workload.metrics = stored.metrics;
      }
    }
    add_variant(results, run_aside(plan, options));
    write_results(options.result_file, results);
    if (compare::proposal_fits(compare::make_table(results), budget)) {
      progress.say(fmt::format("{} fits the budget: {}", name, join(parts, ", ")));
      return;
    }
    left_out.push_back(part_to_drop(table, budget.on, parts));
  }
}

} // namespace flagcost::study
