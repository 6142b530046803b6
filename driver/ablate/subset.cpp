#include "ablate/subset.hpp"

#include "report/from_results.hpp"
#include "report/gate.hpp"
#include "store/result_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace flagcost::ablate {
namespace {

using Costs = std::vector<double>; // logs of slowdowns, one per row

std::size_t column_with(const report::Table& table, std::string_view role,
                        const std::string& part) {
  const auto& variants = table.study.variants;
  return static_cast<std::size_t>(
      std::ranges::find_if(variants,
                           [&](const VariantRecord& variant) {
                             return variant.role == role && (part.empty() || variant.part == part);
                           }) -
      variants.begin());
}

// Of each row's slowdown. A row without an interval rules its column out.
Costs each_row(const report::Table& table, std::size_t column,
               double (*take)(const report::Slowdown&)) {
  Costs costs;
  for (const auto& section : table.sections) {
    for (const auto& row : section.rows) {
      const report::Cell& cell = row.cells.at(column);
      costs.push_back(cell.is_compared() && cell.slowdown->interval ? take(*cell.slowdown)
                                                                    : INFINITY);
    }
  }
  return costs;
}

// What noise or layout shows as a gain must not pay for another part.
Costs costs_alone(const report::Table& table, const std::string& part) {
  return each_row(table, column_with(table, "alone", part), [](const report::Slowdown& slowdown) {
    return report::differs(slowdown) ? std::max(0.0, std::log(slowdown.ratio)) : 0;
  });
}

// The last in priority that has a cost, or else the last.
std::string part_to_drop(const report::Table& table, const Strings& parts) {
  std::string last = parts.back();
  for (const auto& part : parts) {
    last = std::ranges::max(costs_alone(table, part)) > 0 ? part : last;
  }
  return last;
}

// Its rounds go on from those that are there.
void add_column(Results& results, const Results& more) {
  const VariantRecord& variant = more.study.variants.back();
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

} // namespace

Strings propose_subset(const report::Table& table, double budget, const Strings& left_out) {
  const std::size_t set = column_with(table, "set", "");
  // The subset's own interval must fit too, and will be about as wide as the set's.
  Costs spent = each_row(table, set, [](const report::Slowdown& slowdown) {
    return std::log(slowdown.interval->second / slowdown.ratio);
  });
  for (double& margin : spent) {
    margin = std::min(margin, std::log1p(budget) / 2);
  }
  Strings kept;
  for (const auto& part : split(table.study.variants.at(set).part, '\n')) {
    Costs with_it = costs_alone(table, part);
    std::ranges::transform(with_it, spent, with_it.begin(), std::plus());
    if (!contains(left_out, part) && std::ranges::max(with_it) <= std::log1p(budget)) {
      kept.push_back(part);
      spent = with_it;
    }
  }
  return kept;
}

void confirm_subset(Results& results, const study::Request& request,
                    const study::RunOptions& options, double budget, Progress& progress) {
  constexpr int most_tries = 3;
  const report::Table table = report::make_table(results);
  if (table.count_rows() == 0 || report::over_budget(table, budget).empty()) {
    return;
  }
  Strings left_out;
  for (int tries = 0; tries < most_tries; ++tries) {
    const Strings parts = propose_subset(table, budget, left_out);
    if (parts.empty()) {
      progress.say("no part of the set is left that could fit the budget");
      return;
    }
    const std::string name =
        fmt::format("subset-{}",
                    std::ranges::count(results.study.variants, "subset", &VariantRecord::role) + 1);
    progress.say(fmt::format("proposing {}: {}", name, join(parts, ", ")));
    const TemporaryFolder folder;
    study::RunOptions apart = options;
    apart.result_file = folder / "subset.db";
    apart.resume = false;
    add_column(results, study::run_study(study::plan_for_subset(request, name, parts, options.jobs),
                                         apart, progress));
    write_results(options.result_file, results);
    if (report::over_budget(report::make_table(results), budget).empty()) {
      progress.say(fmt::format("{} fits the budget: {}", name, join(parts, ", ")));
      return;
    }
    left_out.push_back(part_to_drop(table, parts));
  }
}

} // namespace flagcost::ablate
