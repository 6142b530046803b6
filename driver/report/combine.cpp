#include "report/combine.hpp"

#include "report/across_files.hpp"
#include "report/arrangement.hpp"
#include "report/doubts.hpp"
#include "report/geomean.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <tuple>

namespace flagcost::report {
namespace {

// A workload, and what each file has of it.
struct Gathered {
  struct Line {
    Metric metric;
    std::map<const Table*, const Row*> rows;
  };
  Workload workload;
  std::map<const Table*, const Section*> sections;
  std::vector<Line> lines;
};

std::vector<Gathered> gather(const std::vector<Table>& tables) {
  std::vector<Gathered> all;
  std::map<std::string, std::size_t> workloads;
  std::set<std::tuple<std::size_t, std::string, std::string>> names;
  std::map<std::tuple<std::size_t, std::string, std::string, Better>, std::size_t> rows;
  for (const auto& table : tables) {
    for (const auto& section : table.sections) {
      const std::size_t index = workloads.emplace(section.workload.name, all.size()).first->second;
      Gathered& gathered =
          index == all.size() ? all.emplace_back(Gathered{section.workload}) : all[index];
      gathered.sections[&table] = &section;
      if (!section.workload.check.checks_anything()) {
        gathered.workload.check = section.workload.check;
      }
      for (const auto& row : section.rows) {
        const std::string& name = row.metric.name;
        const std::string& unit = row.metric.unit;
        const auto [line, is_new] = rows.emplace(
            std::tuple(index, row.identity.empty() ? name : row.identity, unit, row.metric.better),
            gathered.lines.size());
        if (is_new) {
          gathered.lines.push_back({row.metric});
          if (!names.emplace(index, name, unit).second && !row.identity.empty()) {
            gathered.lines.back().metric.name = row.identity;
          }
        }
        gathered.lines[line->second].rows[&table] = &row;
      }
    }
  }
  return all;
}

std::string absence(const Placement& placement) {
  const Origin& origin = placement.series.front().own_origin();
  return fmt::format("{} has no such result{}", origin.file,
                     origin.imported ? " for this System" : "");
}

class Combiner {
public:
  Combiner(const std::vector<Placement>& placements, Table& table)
      : _placements(placements), _table(table), _precision(table.study.settings.precision) {}

  void add(const Gathered& gathered) {
    Section& section = _table.sections.emplace_back(Section{.workload = gathered.workload});
    for (const auto& placement : _placements) {
      section.builds.push_back(build_of(gathered, placement));
    }
    for (std::size_t column = 0; column < _placements.size(); ++column) {
      section.builds[column].set_growth(section.builds[_table.baseline_of(column)].record);
    }
    for (const auto& line : gathered.lines) {
      section.rows.push_back(row_of(line));
    }
  }

private:
  static BuildSummary build_of(const Gathered& gathered, const Placement& placement) {
    BuildSummary build{.record = {.reason = absence(placement)}, .absent = true};
    for (const auto& series : placement.series) {
      const auto found = gathered.sections.find(series.table);
      if (found != gathered.sections.end() && (build.absent || build.record.status == Status::ok)) {
        build = found->second->builds[series.column];
      }
    }
    build.record.workload = gathered.workload.name;
    build.record.variant = placement.name();
    return build;
  }

  // The cells that a column's files have of one row, and those files.
  struct Found {
    std::vector<const Cell*> cells;
    std::vector<Series> series;
  };

  static Found found_in(const Gathered::Line& line, const Placement& placement) {
    Found found;
    for (const auto& series : placement.series) {
      const auto row = line.rows.find(series.table);
      if (row != line.rows.end() && !row->second->cells[series.column].absent) {
        found.cells.push_back(&row->second->cells[series.column]);
        found.series.push_back(series);
      }
    }
    return found;
  }

  static bool is_within_files(const Found& own, const Found& baseline) {
    return std::ranges::all_of(own.cells, &Cell::is_compared) &&
           std::ranges::all_of(own.series, [&](const Series& series) {
             return std::ranges::any_of(baseline.series, [&](const Series& base) {
               return series.is_compared_with(base);
             });
           });
  }

  Row row_of(const Gathered::Line& line) const {
    Row row{.metric = line.metric};
    std::vector<Found> found;
    for (const auto& placement : _placements) {
      const auto& cells = found.emplace_back(found_in(line, placement)).cells;
      row.cells.push_back(cells.empty() ? Cell{.reason = absence(placement), .absent = true}
                                        : pool(cells, line.metric));
    }
    for (std::size_t column = 0; column < row.cells.size(); ++column) {
      Cell& cell = row.cells[column];
      const std::size_t baseline = _table.baseline_of(column);
      if (cell.status != Status::ok) {
        continue;
      }
      if (baseline == column) {
        cell.compare({}, _precision);
      } else if (row.cells[baseline].status != Status::ok) {
        cell.reason =
            fmt::format("there is nothing to compare with, as {} is {}",
                        _placements[baseline].name(), name_of(row.cells[baseline].status));
      } else if (is_within_files(found[column], found[baseline])) {
        compare_within_files(cell, found[column].cells, _precision);
      } else {
        compare_across_files(cell, row.cells[baseline], _precision);
      }
    }
    return row;
  }

  const std::vector<Placement>& _placements;
  Table& _table;
  double _precision;
};

// What all files agree on.
Table frame_of(const std::vector<Table>& tables) {
  Table frame{.finished = true};
  Study& study = frame.study;
  study = {.started = tables.front().study.started,
           .program_version = tables.front().study.program_version,
           .settings = tables.front().study.settings};
  Strings names;
  for (const auto& table : tables) {
    append_new(names, {table.study.name});
    study.settings.layouts = std::min(study.settings.layouts, table.study.settings.layouts);
    study.settings.precision = std::min(study.settings.precision, table.study.settings.precision);
    frame.finished = frame.finished && table.finished;
    for (const auto& warning : table.warnings) {
      frame.warnings.push_back(fmt::format("{}: {}", table.origins.front().file, warning));
    }
    append_new(frame.remarks, table.remarks);
    for (const auto& explanation : table.explanations) {
      frame.explanations.emplace_back(explanation).variant +=
          " (" + table.origins.front().file + ")";
    }
    frame.origins.insert(frame.origins.end(), table.origins.begin(), table.origins.end());
  }
  study.machine = common_facts(frame.origins);
  study.name = join(names, ", ");
  return frame;
}

void add_column(Table& table, const Placement& placement) {
  Variant variant = placement.series.front().variant();
  variant.name = placement.name();
  variant.baseline = placement.baseline;
  variant.ablation = {};
  table.study.variants.push_back(std::move(variant));
  Column& column =
      table.columns.emplace_back(Column{placement.group, placement.title, placement.variant});
  for (const auto& series : placement.series) {
    column.origins.push_back(series.origin);
    Origin& origin = table.origins[series.origin];
    origin.group = placement.group;
    origin.name = (origin.group.empty() ? "" : origin.group + ": ") + placement.setting;
  }
}

// The files of a repeated label are told apart by their own names.
void make_names_unique(std::vector<Origin>& origins) {
  std::map<std::string, std::size_t> uses;
  for (const auto& origin : origins) {
    ++uses[origin.name];
  }
  for (auto& origin : origins) {
    origin.name += uses[origin.name] > 1 ? " (" + origin.file + ")" : "";
  }
}

} // namespace

Table combine(const std::vector<Table>& tables, const std::string& baseline) {
  const std::vector<Placement> placements = arrange(tables, baseline);
  Table table = frame_of(tables);
  for (const auto& placement : placements) {
    add_column(table, placement);
  }
  make_names_unique(table.origins);
  Combiner combiner(placements, table);
  for (const auto& gathered : gather(tables)) {
    table.study.workloads.push_back(gathered.workload);
    combiner.add(gathered);
  }
  add_geomeans(table);
  append(table.warnings, doubts_about(placements, table.origins));
  return table;
}

} // namespace flagcost::report
