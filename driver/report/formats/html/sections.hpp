#pragma once

#include "report/formats/markup.hpp"
#include "report/wording.hpp"

// The sections of the HTML page. Each function adds what stands under the section's heading.
namespace flagcost::report {

void add_summary(Markup& html, const Table& table);
void add_heat_map(Markup& html, const Table& table);
void add_ablation(Markup& html, const Table& table);
void add_tuning(Markup& html, const Table& table);
void add_explanations(Markup& html, const Table& table);
void add_row_charts(Markup& html, const Table& table);
void add_unmeasured(Markup& html, const Table& table);
void add_build_costs(Markup& html, const Table& table);
void add_audits(Markup& html, const Table& table);

// Whether a workload has anything to show in the last two of those.
bool has_build_costs(const Section& section);
bool has_audits(const Section& section);

// Adds the body of an HTML table that is `width` cells wide. It calls `add_line` for each column of
// the report, under a heading for each machine.
void add_line_per_column(Markup& html, const Table& table, int width, const auto& add_line) {
  for (const auto& [machine, first, end] : table.groups()) {
    html.add("<tbody>");
    if (!machine.empty()) {
      html.add(R"(<tr class="group"><th colspan="{}" scope="rowgroup">{}</th></tr>)", width,
               machine);
    }
    for (std::size_t column = first; column < end; ++column) {
      add_line(column);
    }
    html.add("</tbody>");
  }
}

} // namespace flagcost::report
