#include "results/compare/compare.hpp"
#include "results/compare/tuning.hpp"
#include "results/compare/wording.hpp"

namespace flagcost::compare {
namespace {

std::optional<std::string> budget_problem(const Slowdown& slowdown, double budget) {
  if (!slowdown.interval) {
    return "too uncertain to tell, as one round gives no interval";
  }
  const auto [low, high] = *slowdown.interval;
  if (high <= 1 + budget) {
    return std::nullopt;
  }
  const char* verdict = low > 1 + budget
                            ? "too uncertain to tell among so many cells; measure longer"
                            : "too uncertain to tell; measure longer";
  return fmt::format("{}: {} ({} to {})",
                     slowdown.joint_interval.value().first > 1 + budget ? "over budget" : verdict,
                     format_growth(slowdown.ratio), format_growth(low), format_growth(high));
}

std::optional<std::string> budget_problem(const Cell& cell, double budget) {
  return cell.is_compared() ? budget_problem(*cell.slowdown, budget)
                            : "no result (" + why_not_compared(cell) + ")";
}

std::optional<std::size_t> proposed_column(const Table& table) {
  std::optional<std::size_t> proposed;
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    if (const Role role = table.study.variants[column].ablation.role;
        role == Role::set || role == Role::subset) {
      proposed = column;
    }
  }
  return proposed;
}

// The other columns of an ablation or a tuning are there only for comparison.
bool is_up_for_use(const Table& table, std::size_t column) {
  const Variant& variant = table.study.variants[column];
  if (const auto outcome = tuning_of(table)) {
    const Tuning& tuning = table.study.tuning;
    return variant.name == (outcome->is_confirmed ? tuning.tuned_variant : tuning.variant);
  }
  return variant.ablation.role == Role::none || proposed_column(table).value_or(column) == column;
}

void add_failures(Gate& gate, const Table& table, const Subtable& subtable, std::size_t column) {
  const Variant& variant = table.study.variants[column];
  const auto add = [&](const std::string& metric, const std::optional<std::string>& reason) {
    if (reason) {
      gate.failures.push_back({subtable.workload.name, metric, variant.name, *reason});
    }
  };
  const bool must_fit = is_up_for_use(table, column);
  for (const auto& row : subtable.rows) {
    if (must_fit || !row.cells[column].has_value()) {
      add(row.metric.name, budget_problem(row.cells[column], gate.budget));
    }
  }
  const BuildSummary& build = subtable.builds[column];
  if (subtable.rows.empty() && build.record.status != Status::ok) {
    add("", budget_problem(build.as_cell(), gate.budget));
  }
  // On several cores, an idle one can hide a cost from the wall time.
  if (must_fit && build.cpu_slowdown && subtable.workload.run.cpus != 1) {
    add("CPU time", budget_problem(*build.cpu_slowdown, gate.budget));
  }
  if (build.record.failed_on_resume) {
    add("", "it failed when the study was resumed");
  }
}

} // namespace

Gate apply_budget(const Table& table, double budget) {
  Gate gate{budget};
  if (!table.subtables.empty() &&
      (table.count_rows() == 0 ||
       std::ranges::all_of(table.study.variants, &Variant::is_baseline))) {
    gate.failures.push_back(
        {.reason = "nothing was measured against a baseline, so nothing is shown to fit"});
  }
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    for (const auto& subtable : table.subtables) {
      add_failures(gate, table, subtable, column);
    }
    for (const std::size_t set : table.columns[column].result_sets) {
      for (const auto& [title, description] : table.result_sets[set].failed_tests) {
        gate.failures.push_back(
            {title, description, table.study.variants[column].name, "the test failed"});
      }
    }
  }
  return gate;
}

bool proposal_fits(const Table& table, double budget) {
  const auto proposed = proposed_column(table);
  return proposed && std::ranges::none_of(table.rows(), [&](const auto& row) {
           return budget_problem(row.second.cells[*proposed], budget).has_value();
         });
}

bool has_failed_cell(const Table& table) {
  const bool gated = table.gate.has_value();
  if (gated && std::ranges::any_of(table.result_sets,
                                   [](const auto& set) { return !set.failed_tests.empty(); })) {
    return true;
  }
  for (const auto& subtable : table.subtables) {
    for (std::size_t column = 0; column < table.columns.size(); ++column) {
      if (subtable.builds[column].record.failed_on_resume) {
        return true;
      }
      for (const Cell& cell : subtable.failed_cells(column)) {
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

} // namespace flagcost::compare
