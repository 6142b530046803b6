#include "base/support/quantity.hpp"
#include "output/studies/core.hpp"
#include "output/studies/sections.hpp"

// The table of every row. A page shows it as a heat map instead.
namespace flagcost::output {
namespace {

class RowGrid {
public:
  explicit RowGrid(const Table& table) : _table(table) {}

  Grid make() {
    for (const auto& subtable : _table.subtables) {
      if (!subtable.rows.empty()) {
        add_workload(subtable);
      }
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

  void add_row(const Row& row) {
    add({"  " + row.metric.name}, GridRow::Kind::ordinary, [&](std::size_t column) {
      const Cell& cell = row.cells[column];
      return cell.has_value() ? GridCell{format_value(cell.value, cell.standard_error)}
                              : GridCell{why_not_compared(cell), Tone::doubt};
    });
    const std::string arrow = row.metric.better == Better::higher ? "  ↑ " : "  ↓ ";
    add({arrow + row.metric.unit, Tone::aside}, GridRow::Kind::ordinary, [&](std::size_t column) {
      const Cell& cell = row.cells[column];
      if (!cell.has_value() || _table.is_baseline(column)) {
        return GridCell{};
      }
      return cell.slowdown ? slowdown_cell(cell.slowdown)
                           : GridCell{why_not_compared(cell), Tone::doubt};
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
    const auto count_of = [](const Cell& cell) { return cell.samples.size(); };
    const bool same_counts = std::ranges::all_of(subtable.rows, [&](const Row& row) {
      return std::ranges::equal(row.cells, subtable.rows.front().cells, {}, count_of, count_of);
    });
    for (const auto& row : subtable.rows) {
      add_row(row);
      if (!same_counts || &row == &subtable.rows.back()) {
        add_detail("N", [&](std::size_t column) {
          const std::size_t count = count_of(row.cells[column]);
          return GridCell{count == 0 ? "" : std::to_string(count), Tone::aside};
        });
      }
    }
    add_builds(subtable);
  }

  void add_builds(const Subtable& subtable) {
    add_detail("CPU time", [&](std::size_t column) {
      const auto& cpu = subtable.builds[column].cpu_slowdown;
      return cpu && _table.result_sets.size() == 1 ? slowdown_cell(cpu) : GridCell{};
    });
    add_detail("method", [&](std::size_t column) {
      const Cell& cell = subtable.rows.front().cells[column];
      return GridCell{cell.is_plain ? "plain" : format_method(cell.method), Tone::aside};
    });
    add_detail("layouts", [&](std::size_t column) {
      const Cell& cell = subtable.rows.front().cells[column];
      const bool has_many = cell.layouts > 1 && !cell.log_ratio.empty();
      return GridCell{has_many ? std::to_string(cell.layouts) : "", Tone::aside};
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
  if (table.count_rows() == 0 || (medium == Medium::markdown && has_one_row(table))) {
    return {};
  }
  if (medium == Medium::page) {
    return {"rows", "Every row", {heat_map_of(table)}, "Table"};
  }
  const std::string legend = cell_legend(table) + " ↑ means that higher is better, and ↓ lower. ";
  if (medium == Medium::markdown) {
    return {"rows",
            "Every row",
            {RowGrid(table).make(), Paragraph{legend + "Bold intervals exclude 1."}}};
  }
  return {"rows",
          "",
          {Paragraph{core_line(table)}, RowGrid(table).make(),
           Paragraph{legend + geomean_note(table)}}};
}

} // namespace flagcost::output
