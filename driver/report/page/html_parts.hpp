#pragma once

#include "report/page/markup.hpp"
#include "report/table.hpp"

// The parts of the page, in their order. Each adds what stands under its heading.
namespace flagcost::report::page {

void add_summary(Markup& html, const Table& table);
void add_heat_map(Markup& html, const Table& table);
void add_ablation(Markup& html, const Table& table);
void add_explanations(Markup& html, const Table& table);
void add_unmeasured(Markup& html, const Table& table);
void add_row_charts(Markup& html, const Table& table);

bool has_build_costs(const Table& table);
void add_build_costs(Markup& html, const Table& table);

bool has_audits(const Table& table);
void add_audits(Markup& html, const Table& table);

void add_system(Markup& html, const Table& table);

// The body of a table with a line per column of the report, under the names of their machines.
void add_line_per_column(Markup& html, const Table& table, int width, const auto& add_line) {
  for (const Group& group : groups_of(table)) {
    html.add("<tbody>");
    if (!group.name.empty()) {
      html.add(R"(<tr class="group"><th colspan="{}" scope="rowgroup">{}</th></tr>)", width,
               group.name);
    }
    for (std::size_t column = group.first; column < group.end; ++column) {
      add_line(column);
    }
    html.add("</tbody>");
  }
}

} // namespace flagcost::report::page
