#include "base/support/quantity.hpp"
#include "output/studies/core.hpp"
#include "output/studies/sections.hpp"

// The table of every row. A page shows it as a heat map instead.
namespace flagcost::output {
namespace {

// A workload with many rows, such as a suite, gets one line for each.
bool is_long(const Subtable& subtable) {
  constexpr std::size_t most_roomy_rows = 12;
  return subtable.rows.size() > most_roomy_rows;
}

class RowGrid {
public:
  explicit RowGrid(const Table& table) : _table(table) {}

  Grid make() {
    for (const auto& subtable : _table.subtables) {
      if (!subtable.rows.empty()) {
        add_workload(subtable);
      }
    }
    if (_table.count_rows() == 1) {
      return std::move(_grid);
    }
    add({"geometric mean", Tone::strong}, GridRow::Kind::heading, [&](std::size_t column) {
      const auto& geomean = _table.geomeans[column];
      return geomean && _table.is_baseline(column) ? GridCell{"1"} : slowdown_cell(geomean);
    });
    add_detail("audit", [&](std::size_t column) {
      const bool partial = _table.geomean_includes(
          column, [](AuditVerdict verdict) { return verdict == AuditVerdict::partial; });
      return GridCell{partial ? "partial" : "", Tone::doubt};
    });
    return std::move(_grid);
  }

private:
  void add(GridCell label, GridRow::Kind kind, const auto& cell_for) {
    std::vector<GridCell> cells = _table.per_column(cell_for);
    cells.insert(cells.begin(), std::move(label));
    _grid.add(std::move(cells), kind);
  }

  void add_detail(const std::string& label, const auto& cell_for) {
    add({"  " + label, Tone::aside}, GridRow::Kind::detail, cell_for);
  }

  static GridCell comparison_of(const Cell& cell) {
    return cell.is_compared() ? slowdown_cell(cell.slowdown)
                              : GridCell{why_not_compared(cell), Tone::doubt};
  }

  // Has the values of the baselines only.
  void add_short_row(const Row& row) {
    const ShownUnit unit(row);
    add({"  " + row.metric.name}, GridRow::Kind::ordinary, [&](std::size_t column) {
      const Cell& cell = row.cells[column];
      if (cell.has_value() && _table.is_baseline(column)) {
        return GridCell{fmt::format("{}{} {:<2}", row.metric.better == Better::higher ? "↑ " : "",
                                    split_at_margin(unit.format(cell)).first, unit.name)};
      }
      GridCell comparison = comparison_of(cell);
      comparison.text.insert(0, _shown && !unlike_state(cell, *_shown).empty() ? "*" : "");
      return comparison;
    });
  }

  void add_row(const Row& row) {
    const ShownUnit unit(row);
    add({"  " + row.metric.name}, GridRow::Kind::ordinary, [&](std::size_t column) {
      const Cell& cell = row.cells[column];
      return cell.has_value() ? GridCell{unit.format(cell)} : comparison_of(cell);
    });
    const std::string arrow = row.metric.better == Better::higher ? "  ↑ " : "  ↓ ";
    add({arrow + unit.name, Tone::aside}, GridRow::Kind::ordinary, [&](std::size_t column) {
      const Cell& cell = row.cells[column];
      return cell.has_value() && !_table.is_baseline(column) ? comparison_of(cell) : GridCell{};
    });
    if (!_shown) {
      return;
    }
    add_detail("core was", [&](std::size_t column) {
      return GridCell{unlike_state(row.cells[column], *_shown), Tone::doubt};
    });
    add_detail(fmt::format("{} core", name_of(other_than(*_shown))), [&](std::size_t column) {
      const auto beside = slowdown_beside(row.cells[column], *_shown);
      return GridCell{beside ? format_slowdown(*beside) : "", Tone::aside};
    });
  }

  void add_workload(const Subtable& subtable) {
    add({subtable.workload.name, Tone::strong}, GridRow::Kind::heading,
        [&](std::size_t column) { return GridCell{_table.columns[column].title, Tone::strong}; });
    for (const auto& row : subtable.rows) {
      is_long(subtable) ? add_short_row(row) : add_row(row);
    }
    add_range("N", subtable, [](const Cell& cell) { return cell.samples.size(); });
    add_builds(subtable);
  }

  // Gives the range of a count over each column's cells, without those that have 0.
  void add_range(const std::string& label, const Subtable& subtable, const auto& count_of) {
    add_detail(label, [&](std::size_t column) {
      auto counts =
          transformed(subtable.rows, [&](const Row& row) { return count_of(row.cells[column]); });
      std::erase(counts, 0);
      if (counts.empty()) {
        return GridCell{};
      }
      const auto [least, most] = std::ranges::minmax(counts);
      return GridCell{join(distinct({std::to_string(least), std::to_string(most)}), "–"),
                      Tone::aside};
    });
  }

  void add_builds(const Subtable& subtable) {
    add_detail("CPU time", [&](std::size_t column) {
      const auto& cpu = subtable.builds[column].cpu_slowdown;
      return cpu && _table.result_sets.size() == 1 ? slowdown_cell(cpu) : GridCell{};
    });
    add_detail("peak memory", [&](std::size_t column) {
      return GridCell{format_memory_growth(subtable.builds[column])};
    });
    add_detail("method", [&](std::size_t column) {
      const Strings methods = transformed(subtable.rows, [&](const Row& row) {
        const Cell& cell = row.cells[column];
        return cell.is_plain ? "plain" : format_method(cell.method);
      });
      return GridCell{join(distinct(methods), "/"), Tone::aside};
    });
    add_range("layouts", subtable, [](const Cell& cell) {
      return cell.layouts > 1 && !cell.log_ratio.empty() ? cell.layouts : 0;
    });
    add_detail("audit", [&](std::size_t column) {
      const BuildSummary& build = subtable.builds[column];
      return GridCell{_table.is_imported(column) ? not_audited : format_audit(build.record),
                      build.audit && is_unproven(*build.audit) ? Tone::doubt : Tone::aside};
    });
    add_detail("code size", [&](std::size_t column) {
      return GridCell{format_code_size(_table, subtable, column), Tone::aside};
    });
  }

  const Table& _table;
  Grid _grid = grid_with_columns_of(_table);
  std::optional<CoreState> _shown = shown_state(_table);
};

} // namespace

GridCell slowdown_cell(const std::optional<Slowdown>& slowdown) {
  if (!slowdown || slowdown->verdict == stats::Verdict::identical) {
    return {slowdown ? "identical" : "-"};
  }
  if (stands_out(*slowdown)) {
    return {format_slowdown(*slowdown),
            slowdown->verdict == stats::Verdict::slower ? Tone::bad : Tone::good};
  }
  return {format_slowdown(*slowdown), Tone::plain, verdict_mark(*slowdown).back()};
}

Grid grid_with_columns_of(const Table& table) {
  Grid grid{{{}}};
  for (const Column& column : table.columns) {
    grid.columns.push_back({"", Content::numbers, column.machine});
  }
  return grid;
}

Section rows_section(const Table& table, Medium medium) {
  if (table.count_rows() == 0) {
    return {};
  }
  if (medium == Medium::page) {
    return {"rows", "Every row", {heat_map_of(table)}, "Table"};
  }
  const Grid grid = RowGrid(table).make();
  const auto any_cell_has = [&](std::string_view sign) {
    return std::ranges::any_of(grid.rows, [&](const GridRow& row) {
      return std::ranges::any_of(
          row.cells, [&](const GridCell& cell) { return trim(cell.text).starts_with(sign); });
    });
  };
  const Strings legend{core_line(table),
                       any_cell_has("*") ? "* marks a slowdown for another state of the core." : "",
                       cell_legend(table),
                       table.geomean_rows < table.count_rows() ? geomean_note(table) : "",
                       any_cell_has("↑") ? "↑ means that higher is better." : "",
                       medium == Medium::markdown ? "Bold slowdowns stand out." : ""};
  return {"rows",
          medium == Medium::markdown ? "Every row" : "",
          {grid, Paragraph{join(distinct(legend), " "), Tone::aside}}};
}

} // namespace flagcost::output
