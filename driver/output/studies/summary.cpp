#include "output/studies/summary.hpp"

#include "output/studies/phrases.hpp"

namespace flagcost::output {
namespace {

void summarise_rows(ColumnSummary& summary, const Table& table, std::size_t column) {
  const auto rows = table.rows();
  std::size_t lacking = 0;
  Strings causes;
  for (const auto& [subtable, row] : rows) {
    const Cell& cell = row.cells[column];
    if (!cell.has_value() || (!cell.slowdown && !summary.is_baseline)) {
      ++lacking;
      append_new(causes, {why_not_compared(cell)});
    }
  }
  if (lacking == rows.size() && !summary.is_baseline) {
    summary.overall_text = join(causes, ", ");
  } else if (lacking > 0) {
    summary.gaps =
        fmt::format("{} of {}: {}", lacking, counted(rows.size(), "row"), join(causes, ", "));
  }
}

// A build without values has no part in the line's numbers, so it counts only if no build has any.
void summarise_audit(ColumnSummary& summary, const Table& table, std::size_t column) {
  const bool any_values = table.has_values(column);
  summary.audit = table.is_imported(column) ? not_audited : "";
  const Finding* weakest = nullptr;
  for (const auto& subtable : table.subtables) {
    const Finding* own = weakest_coverage(subtable.builds[column].record);
    if (own && (!any_values || subtable.has_values(column)) &&
        (!weakest || is_weaker(*own, *weakest))) {
      weakest = own;
      summary.is_audited = true;
      summary.audit = format_audit(subtable.builds[column].record);
      summary.unproven =
          is_unproven(own->verdict) ? own->mitigation + " in " + subtable.workload.name : "";
    }
  }
}

} // namespace

std::vector<ColumnSummary> summarise(const Table& table) {
  return table.per_column([&](std::size_t column) {
    ColumnSummary summary{table.columns[column].title, table.is_baseline(column)};
    summary.overall_text = summary.is_baseline ? "baseline" : "no mean";
    if (const auto& mean = table.geomeans[column]; mean && !summary.is_baseline) {
      summary.overall = mean;
      summary.overall_text = format_ratio(*mean) + verdict_mark(*mean);
      summary.interval = format_interval(*mean);
    }
    if (!summary.is_baseline && !table.starts_group(table.baseline_of(column))) {
      summary.against = "against " + table.columns[table.baseline_of(column)].title;
    }
    summarise_rows(summary, table, column);
    summarise_audit(summary, table, column);
    return summary;
  });
}

} // namespace flagcost::output
