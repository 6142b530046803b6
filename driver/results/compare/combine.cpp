#include "results/compare/compare.hpp"
#include "results/compare/ordered_map.hpp"
#include "results/compare/warnings.hpp"

#include <cmath>
#include <set>

namespace flagcost::compare {
namespace {

// A row, and the matching row of each file that has it.
struct MatchedRow {
  Metric metric;
  std::map<const Table*, const Row*> in_file;
};

// A workload, and the matching subtable of each file that has it.
struct MatchedWorkload {
  Workload workload;
  std::map<const Table*, const Subtable*> in_file;
  OrderedMap<std::tuple<std::string, std::string, Better>, MatchedRow> rows;
};

OrderedMap<std::string, MatchedWorkload> match_workloads(const std::vector<Table>& tables) {
  OrderedMap<std::string, MatchedWorkload> all;
  std::set<Strings> row_names;
  for (const auto& table : tables) {
    for (const auto& subtable : table.subtables) {
      const Workload& workload = subtable.workload;
      auto& matched = all.insert({workload.name, {workload}}).first->second;
      matched.in_file[&table] = &subtable;
      if (!workload.check.checks_anything()) {
        matched.workload.check = workload.check;
      }
      for (const auto& row : subtable.rows) {
        const Metric& metric = row.metric;
        const std::string& identity = row.identity.empty() ? metric.name : row.identity;
        const auto [entry, is_new] =
            matched.rows.insert({{identity, metric.unit, metric.better}, {metric}});
        if (is_new && !row_names.insert({workload.name, metric.name, metric.unit}).second) {
          entry->second.metric.name = identity; // another row already has the plain name
        }
        entry->second.in_file[&table] = &row;
      }
    }
  }
  return all;
}

// The cells that the files of one column have for one row. docs/machines.md gives the reasoning
// for the way in which they are pooled and compared.
struct FileCells {
  std::vector<const Cell*> cells;
  std::vector<FileColumn> columns;

  FileCells(const MatchedRow& row, const ColumnPlan& plan) {
    for (const auto& input : plan.inputs) {
      const auto found = row.in_file.find(input.table);
      if (found != row.in_file.end() && !found->second->cells[input.column].absent) {
        cells.push_back(&found->second->cells[input.column]);
        columns.push_back(input);
      }
    }
  }

  // Whether every cell has already been compared with the baseline within its own file.
  bool are_paired_with(const FileCells& baseline) const {
    return std::ranges::all_of(cells, &Cell::is_compared) &&
           std::ranges::all_of(columns, [&](const FileColumn& own) {
             return std::ranges::any_of(baseline.columns, [&](const FileColumn& base) {
               return own.is_compared_with(base);
             });
           });
  }
};

// Returns the state of the core that a number describes if it comes from two others.
std::optional<CoreState> common_state(std::optional<CoreState> one,
                                      std::optional<CoreState> other) {
  if (!one || !other) {
    return std::nullopt;
  }
  return one == other ? one : CoreState::mixed;
}

// Makes one cell, without a slowdown, from those of a label's files. It fails if any of them did.
Cell pool(const std::vector<const Cell*>& cells, const Metric& metric) {
  const auto failed = std::ranges::find_if_not(cells, &Cell::has_value);
  Cell pooled = failed == cells.end() ? *cells.front() : **failed;
  pooled.slowdown.reset();
  pooled.log_ratio.clear();
  pooled.by_core.clear();

  if (failed != cells.end() || cells.size() == 1) {
    return pooled;
  }
  std::vector<stats::Estimate> costs;
  pooled.samples.clear();
  for (const Cell* cell : cells) {
    costs.push_back(cell->log_cost.estimate);
    append(pooled.samples, cell->samples);
    pooled.core = common_state(pooled.core, cell->core);
    std::erase_if(pooled.log_cost_in,
                  [&](const auto& one) { return !cell->log_cost_in.contains(one.first); });
    pooled.layouts = std::min(pooled.layouts, cell->layouts);
    pooled.method = cell->method == pooled.method ? pooled.method : MethodId::automatic;
  }
  for (auto& entry : pooled.log_cost_in) {
    const auto cost_of = [&](const Cell* cell) {
      return cell->log_cost_in.at(entry.first).estimate;
    };
    entry.second = {stats::mean_of_groups(transformed(cells, cost_of)), true};
  }
  pooled.log_cost = {stats::mean_of_groups(costs), true};
  pooled.value = std::exp(metric.cost_sign() * pooled.log_cost.estimate.centre);
  pooled.standard_error = pooled.value * stats::standard_error(pooled.log_cost.estimate);
  return pooled;
}

// Returns the mean of the slowdowns of several files, with the error between them.
std::vector<LogTerm> mean_of_files(const std::vector<std::vector<LogTerm>>& ratios) {
  std::vector<stats::Estimate> files;
  for (const auto& terms : ratios) {
    stats::Estimate& file = files.emplace_back();
    for (const LogTerm& term : terms) {
      file.centre += term.estimate.centre;
      file.least_error = std::hypot(file.least_error, stats::standard_error(term.estimate));
    }
  }
  return {{stats::mean_of_groups(files), true}};
}

// Gives `pooled` the slowdowns that the cells have within their own files.
void compare_within_files(Cell& pooled, const std::vector<const Cell*>& cells, double precision) {
  pooled.core = cells.front()->core;
  if (cells.size() == 1 ||
      std::ranges::all_of(cells, [](const Cell* cell) { return cell->log_ratio.empty(); })) {
    pooled.compare(cells.front()->log_ratio, precision);
    pooled.by_core = cells.front()->by_core;
    return;
  }
  pooled.basis = Basis::repeated;
  pooled.compare(mean_of_files(transformed(cells, &Cell::log_ratio)), precision);
  for (const Cell* cell : cells) {
    pooled.core = common_state(pooled.core, cell->core);
  }
  for (const CoreState state : pure_states) {
    std::vector<std::vector<LogTerm>> ratios;
    std::size_t rounds = 0;
    for (const Cell* cell : cells) {
      if (const auto found = cell->by_core.find(state); found != cell->by_core.end()) {
        ratios.push_back(found->second.log_ratio);
        rounds += found->second.rounds;
      }
    }
    if (!ratios.empty()) {
      pooled.by_core.try_emplace(state, ratios.size() > 1 ? mean_of_files(ratios) : ratios.front(),
                                 rounds, precision);
    }
  }
}

// Returns the terms of the ratio of two costs that share no rounds.
std::vector<LogTerm> ratio_of_costs(LogTerm own, const LogTerm& baseline) {
  LogTerm base{stats::scaled(baseline.estimate, -1), baseline.spans_workloads};
  if (own.spans_workloads != base.spans_workloads) {
    // The side with a single boot is assumed to vary as much as the repeated one does.
    stats::Estimate& repeated = (own.spans_workloads ? own : base).estimate;
    const double centre = repeated.centre;
    repeated = stats::scaled(repeated, std::sqrt(1 + static_cast<double>(repeated.errors.size())));
    repeated.centre = centre;
  }
  return {std::move(own), std::move(base)};
}

// Compares two pooled cells that have values but share no rounds, in a state of the core that both
// have. If there is none, their values are compared as they stand, with a wide interval if one
// is of a quiet core and the other of a shared one.
void compare_across_files(Cell& cell, const Cell& baseline, const MeasureSettings& settings) {
  cell.layouts = std::min(cell.layouts, baseline.layouts);
  cell.basis = cell.log_cost.spans_workloads || baseline.log_cost.spans_workloads ? Basis::repeated
                                                                                  : Basis::unpaired;
  for (const auto& [state, cost] : cell.log_cost_in) {
    if (baseline.log_cost_in.contains(state)) {
      cell.by_core.try_emplace(state, ratio_of_costs(cost, baseline.log_cost_in.at(state)),
                               cell.samples.size(), settings.precision);
    }
  }
  if (cell.by_core.empty() || settings.core == CoreState::mixed) {
    auto terms = ratio_of_costs(cell.log_cost, baseline.log_cost);
    if (cell.by_core.empty() && !cell.log_cost_in.empty() && !baseline.log_cost_in.empty()) {
      terms.front().estimate.bias_allowance = 0.35; // a sibling alone can double a time
    }
    cell.compare(terms, settings.precision);
    cell.core = cell.core || baseline.core ? std::optional(CoreState::mixed) : std::nullopt;
    return;
  }
  cell.core = cell.by_core.contains(settings.core) ? settings.core : cell.by_core.begin()->first;
  cell.compare(cell.by_core.at(*cell.core).log_ratio, settings.precision);
}

std::string why_absent(const ColumnPlan& plan) {
  const ResultSet& set = plan.inputs.front().result_set();
  return fmt::format("{} has no such result{}", set.file, set.imported ? " for this System" : "");
}

// Takes the first build that failed in any of the column's files, or else the last one.
BuildSummary combine_builds(const MatchedWorkload& matched, const ColumnPlan& plan,
                            const ColumnPlan& baseline) {
  BuildSummary build{.record = {.reason = why_absent(plan)}, .absent = true};
  for (const auto& input : plan.inputs) {
    const auto found = matched.in_file.find(input.table);
    if (found != matched.in_file.end() && (build.absent || build.record.status == Status::ok)) {
      build = found->second->builds[input.column];
    }
  }
  if (plan.inputs.size() > 1 || baseline.inputs.size() > 1 ||
      !plan.inputs.front().is_compared_with(baseline.inputs.front())) {
    build.memory_growth.reset(); // it is against another build than this table's baseline
  }
  build.record.workload = matched.workload.name;
  build.record.variant = plan.name();
  return build;
}

Row combine_row(const MatchedRow& matched, const std::vector<ColumnPlan>& plans,
                const Table& table) {
  const double precision = table.study.settings.precision;
  Row row{.metric = matched.metric,
          .in_means = std::ranges::all_of(std::views::values(matched.in_file), &Row::in_means)};
  std::vector<FileCells> found;
  for (const auto& plan : plans) {
    const auto& cells = found.emplace_back(matched, plan).cells;
    row.cells.push_back(cells.empty() ? Cell{.reason = why_absent(plan), .absent = true}
                                      : pool(cells, row.metric));
  }
  for (std::size_t column = 0; column < row.cells.size(); ++column) {
    Cell& cell = row.cells[column];
    const std::size_t baseline = table.baseline_of(column);
    if (!cell.has_value()) {
      continue;
    }
    if (baseline == column) {
      cell.compare({}, precision);
    } else if (!row.cells[baseline].has_value()) {
      cell.reason = fmt::format("there is nothing to compare with, as {} is {}",
                                plans[baseline].name(), name_of(row.cells[baseline].status));
    } else if (found[column].are_paired_with(found[baseline])) {
      compare_within_files(cell, found[column].cells, precision);
    } else {
      compare_across_files(cell, row.cells[baseline], table.study.settings);
    }
  }
  return row;
}

std::string compiler_of(const Table& table) {
  return table.study.variants.empty() ? "" : table.study.variants.front().tools.compiler;
}

// Starts the combined table with everything but its columns and subtables.
Table combine_studies(const std::vector<Table>& tables) {
  const Study& first = tables.front().study;
  Table all{.study = {.started = first.started,
                      .program_version = first.program_version,
                      .settings = first.settings},
            .finished = std::ranges::all_of(tables, &Table::finished)};
  MeasureSettings& settings = all.study.settings;
  Strings names;
  for (const auto& table : tables) {
    const std::string& file = table.result_sets.front().file;
    append_new(names, {table.study.name});
    settings.precision = std::min(settings.precision, table.study.settings.precision);
    for (const auto& warning : table.warnings) {
      all.warnings.push_back(fmt::format("{}: {}", file, warning));
    }
    append_new(all.input_notes, table.input_notes);
    for (const auto& explanation : table.explanations) {
      all.explanations.emplace_back(explanation).result_file = file;
    }
    append(all.result_sets, table.result_sets);
    if (!compiler_of(table).empty() && distinct(transformed(tables, compiler_of)).size() > 1) {
      all.result_sets.back().facts["compiler"] = compiler_of(table);
    }
  }
  all.study.machine = common_facts(all.result_sets);
  all.study.name = join(names, ", ");
  all.study.title =
      join(distinct(transformed(tables, [](const Table& one) { return one.study.title; })), "; ");
  return all;
}

void add_column(Table& table, const ColumnPlan& plan) {
  Variant& variant = table.study.variants.emplace_back(plan.inputs.front().variant());
  variant.name = plan.name();
  variant.baseline = plan.baseline;
  variant.ablation = {};
  Column& column = table.columns.emplace_back(Column{plan.machine, plan.title, plan.variant});
  for (const auto& input : plan.inputs) {
    column.result_sets.push_back(input.set_index);
    ResultSet& set = table.result_sets[input.set_index];
    set.machine = plan.machine;
    set.name = (plan.machine.empty() ? "" : plan.machine + ": ") + plan.label;
  }
}

// The result sets of a repeated label are told apart by the names of their files.
void make_names_unique(std::vector<ResultSet>& sets) {
  const Strings names = names_of(sets);
  for (auto& set : sets) {
    set.name += std::ranges::count(names, set.name) > 1 ? " (" + set.file + ")" : "";
  }
}

} // namespace

Table combine(const std::vector<Table>& tables, const std::string& baseline) {
  Table table = combine_studies(tables);
  const std::vector<ColumnPlan> plans = plan_columns(tables, table.result_sets, baseline);
  for (const auto& plan : plans) {
    add_column(table, plan);
  }
  make_names_unique(table.result_sets);
  for (const auto& [name, matched] : match_workloads(tables)) {
    Subtable& subtable = table.subtables.emplace_back(Subtable{matched.workload});
    for (std::size_t column = 0; column < plans.size(); ++column) {
      subtable.builds.push_back(
          combine_builds(matched, plans[column], plans[table.baseline_of(column)]));
    }
    for (const auto& [key, row] : matched.rows) {
      subtable.rows.push_back(combine_row(row, plans, table));
    }
  }
  table.correct_for_number_of_cells();
  table.update_geomeans();
  append(table.warnings, warnings_about(plans, table.result_sets));
  return table;
}

} // namespace flagcost::compare
