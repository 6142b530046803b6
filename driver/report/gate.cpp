#include "report/gate.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace flagcost::report {
namespace {

std::string budget_problem(const Slowdown& slowdown, double budget) {
  if (!slowdown.interval) {
    return "too uncertain to tell, as one round gives no interval";
  }
  const auto [low, high] = *slowdown.interval;
  if (high <= 1 + budget) {
    return "";
  }
  return fmt::format("{}: {:+.1f}% ({:+.1f}% to {:+.1f}%)",
                     low > 1 + budget ? "over budget" : "too uncertain to tell; measure longer",
                     (slowdown.ratio - 1) * 100, (low - 1) * 100, (high - 1) * 100);
}

// An ablation's columns are there to learn from. What it proposes is its last subset, or its set.
std::vector<std::size_t> gated_columns(const Table& table) {
  std::vector<std::size_t> all;
  std::vector<std::size_t> proposed;
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    all.push_back(column);
    if (const Role role = table.study.variants[column].ablation.role;
        role == Role::set || role == Role::subset) {
      proposed = {column};
    }
  }
  return proposed.empty() ? all : proposed;
}

} // namespace

Strings over_budget(const Table& table, double budget) {
  Strings found;
  const std::vector<std::size_t> columns = gated_columns(table);
  if (!table.sections.empty() &&
      (table.count_rows() == 0 ||
       std::ranges::all_of(table.study.variants, &Variant::is_baseline))) {
    found.emplace_back("nothing was measured against a baseline, so nothing is shown to fit");
  }
  for (const auto& section : table.sections) {
    for (const auto& row : section.rows) {
      for (const std::size_t column : columns) {
        const Cell& cell = row.cells[column];
        const std::string problem =
            cell.is_compared()
                ? budget_problem(*cell.slowdown, budget)
                : fmt::format("no result ({})",
                              cell.status == Status::ok ? "no baseline" : name_of(cell.status));
        if (!problem.empty()) {
          found.push_back(fmt::format("{} {} under {}: {}", section.workload.name, row.metric.name,
                                      table.study.variants[column].name, problem));
        }
      }
    }
  }
  return found;
}

bool has_failed_cell(const Table& table, bool gated) {
  for (const auto& section : table.sections) {
    for (std::size_t column = 0; column < table.columns.size(); ++column) {
      for (const auto& [status, reason, absent] : failures_of(section, column)) {
        const bool unasked =
            status == Status::unsupported && !table.study.variants[column].requested;
        if (gated || !(absent || unasked)) {
          return true;
        }
      }
    }
  }
  return false;
}

} // namespace flagcost::report
