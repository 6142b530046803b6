#include "results/compare/compare.hpp"
#include "results/compare/tuning.hpp"
#include "results/compare/wording.hpp"

namespace flagcost::compare {
namespace {

bool fits(const std::optional<Slowdown>& growth, double limit) {
  return growth && growth->interval && growth->interval->second <= 1 + limit;
}

// Says why a growth does not fit.
std::pair<Breach, std::string> breach_of(const Slowdown& growth, double limit) {
  if (!growth.interval) {
    return {Breach::uncertain, "too uncertain to tell, as one round gives no interval"};
  }
  if (growth.joint_interval.value().first > 1 + limit) {
    return {Breach::over, "over budget: " + format_overhead(growth)};
  }
  return {Breach::uncertain,
          fmt::format("too uncertain to tell{}: {}",
                      growth.interval->first > 1 + limit ? " among so many cells" : "",
                      format_overhead(growth))};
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

// A tuning's winner that has given way to the runner-up fails nothing.
bool is_refuted(const Table& table, std::size_t column) {
  return contains(table.study.tuning.refuted_columns, table.study.variants[column].name);
}

// Adds the failures of one column to a gate.
struct ColumnJudge {
  Gate& gate;
  const Table& table;
  std::size_t column;
  const std::string& variant = table.study.variants[column].name;
  bool must_fit = !table.is_baseline(column) && is_up_for_use(table, column);

  void judge() const {
    const Budget& budget = gate.budget;
    for (const auto& subtable : table.subtables) {
      judge_runs(subtable);
      if (must_fit && budget.size) {
        judge_size(subtable);
      }
      if (must_fit && budget.memory) {
        judge_memory(subtable);
      }
    }
    if (must_fit && budget.time && budget.on == BudgetOn::mean) {
      hold("", "geometric mean", table.geomeans[column], *budget.time, "no row to take it over");
    }
    for (const std::size_t set : table.columns[column].result_sets) {
      for (const auto& [title, description] : table.result_sets[set].failed_tests) {
        gate.failures.push_back({title, description, variant, "the test failed"});
      }
    }
  }

  void hold(const std::string& workload, const std::string& metric,
            const std::optional<Slowdown>& growth, double limit, std::string_view why_none) const {
    if (!fits(growth, limit)) {
      const auto [kind, reason] =
          growth ? breach_of(*growth, limit)
                 : std::pair(Breach::unmeasured, fmt::format("no result ({})", why_none));
      gate.failures.push_back({workload, metric, variant, reason, kind, growth});
    }
  }

  // A cell without a number fails any gate, so no mean can pass by leaving out a row.
  void judge_runs(const Subtable& subtable) const {
    const std::string& name = subtable.workload.name;
    const auto& limit = gate.budget.time;
    const bool is_timed = must_fit && limit;
    for (const auto& row : subtable.rows) {
      const Cell& cell = row.cells[column];
      if (!cell.has_value() || (is_timed && !cell.slowdown)) {
        hold(name, row.metric.name, std::nullopt, 0, why_not_compared(cell));
      } else if (is_timed && gate.budget.on == BudgetOn::rows) {
        hold(name, row.metric.name, cell.slowdown, *limit, "");
      }
    }
    const BuildSummary& build = subtable.builds[column];
    if (subtable.rows.empty() && build.record.status != Status::ok) {
      hold(name, "", std::nullopt, 0, name_of(build.record.status));
    }
    // On several cores, an idle one can hide a cost from the wall time.
    if (is_timed && build.cpu_slowdown && subtable.workload.run.cpus != 1) {
      hold(name, "CPU time", build.cpu_slowdown, *limit, "");
    }
    if (build.record.failed_on_resume) {
      gate.failures.push_back({name, "", variant, "it failed when the study was resumed"});
    }
  }

  void judge_size(const Subtable& subtable) const {
    const auto ratio = table.code_growth(subtable, column);
    hold(subtable.workload.name, "code size",
         ratio ? std::optional(Slowdown{*ratio, {{*ratio, *ratio}}}) : std::nullopt,
         *gate.budget.size, "not known for both builds");
  }

  // The interval is that of a typical round, so it is widened to take in the largest runs.
  void judge_memory(const Subtable& subtable) const {
    const BuildSummary& build = subtable.builds[column];
    auto growth = build.memory_growth;
    if (growth && growth->interval) {
      const auto base = static_cast<double>(subtable.builds[table.baseline_of(column)].peak_kib);
      growth->interval->second =
          std::max(growth->interval->second, static_cast<double>(build.peak_kib) / base);
    }
    hold(subtable.workload.name, "peak memory", growth, *gate.budget.memory,
         subtable.workload.is_suite() ? "it grows with the iterations, or the harness hides it"
                                      : "not measured beside the baseline");
  }
};

} // namespace

Gate apply_budget(const Table& table, const Budget& budget) {
  Gate gate{budget};
  if (!table.subtables.empty() &&
      ((budget.time && table.count_rows() == 0) ||
       std::ranges::all_of(table.study.variants, &Variant::is_baseline))) {
    gate.failures.push_back(
        {.reason = "nothing was measured against a baseline, so nothing is shown to fit"});
  }
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    if (!is_refuted(table, column)) {
      ColumnJudge{gate, table, column}.judge();
    }
  }
  std::ranges::stable_sort(gate.failures, {}, [](const Gate::Failure& failure) {
    return std::pair(failure.kind, failure.growth ? -failure.growth->ratio : 0);
  });
  return gate;
}

std::vector<std::optional<Slowdown>> gated_slowdowns(const Table& table, std::size_t column,
                                                     BudgetOn on) {
  const auto rows = transformed(table.rows(), [&](const auto& row) {
    const Cell& cell = row.second.cells.at(column);
    return cell.has_value() ? cell.slowdown : std::nullopt;
  });
  const bool has_all = std::ranges::all_of(rows, [](auto& one) { return one.has_value(); });
  return on == BudgetOn::rows ? rows : std::vector{has_all ? table.geomeans[column] : std::nullopt};
}

bool proposal_fits(const Table& table, const Budget& budget) {
  const auto proposed = proposed_column(table);
  return proposed &&
         std::ranges::all_of(gated_slowdowns(table, *proposed, budget.on),
                             [&](auto& slowdown) { return fits(slowdown, budget.time.value()); });
}

bool has_failed_cell(const Table& table) {
  const bool gated = table.gate.has_value();
  if (gated && std::ranges::any_of(table.result_sets,
                                   [](const auto& set) { return !set.failed_tests.empty(); })) {
    return true;
  }
  for (const auto& subtable : table.subtables) {
    for (std::size_t column = 0; column < table.columns.size(); ++column) {
      if (is_refuted(table, column)) {
        continue;
      }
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

bool is_within_budget(const Table& table, std::size_t column, const Budget& budget) {
  return budget.time &&
         std::ranges::all_of(gated_slowdowns(table, column, budget.on), [&](const auto& slowdown) {
           return slowdown && (slowdown->interval ? slowdown->interval->second <= 1 + *budget.time
                                                  : slowdown->verdict == stats::Verdict::identical);
         });
}

} // namespace flagcost::compare
