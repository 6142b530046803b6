#include "report/report.hpp"
#include "report/wording.hpp"

namespace flagcost::report {
namespace {

std::optional<std::string> budget_problem(const Cell& cell, double budget) {
  if (!cell.is_compared()) {
    return "no result (" + why_not_compared(cell) + ")";
  }
  const Slowdown& slowdown = *cell.slowdown;
  if (!slowdown.interval) {
    return "too uncertain to tell, as one round gives no interval";
  }
  const auto [low, high] = *slowdown.interval;
  if (high <= 1 + budget) {
    return std::nullopt;
  }
  return fmt::format("{}: {} ({} to {})",
                     low > 1 + budget ? "over budget" : "too uncertain to tell; measure longer",
                     format_growth(slowdown.ratio), format_growth(low), format_growth(high));
}

// In an ablation, only the build that it proposes has to fit: the last subset, or else the whole
// set.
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
  for (const auto& [section, row] : table.rows()) {
    for (const std::size_t column : columns) {
      if (const auto problem = budget_problem(row.cells[column], budget)) {
        found.push_back(fmt::format("{} {} under {}: {}", section.workload.name, row.metric.name,
                                    table.study.variants[column].name, *problem));
      }
    }
  }
  return found;
}

bool has_failed_cell(const Table& table, bool gated) {
  for (const auto& section : table.sections) {
    for (std::size_t column = 0; column < table.columns.size(); ++column) {
      for (const Cell& cell : section.failed_cells(column)) {
        const bool unasked =
            cell.status == Status::unsupported && !table.study.variants[column].requested;
        if (gated || !(cell.absent || unasked)) {
          return true;
        }
      }
    }
  }
  return false;
}

} // namespace flagcost::report
