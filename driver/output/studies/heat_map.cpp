#include "output/studies/core.hpp"
#include "output/studies/reproduce.hpp"
#include "output/studies/sections.hpp"

namespace flagcost::output {
namespace {

// The ratio at which each shade starts. All reports use the same, so that they can be compared.
constexpr std::array shade_starts{1.0, 1.03, 1.1, 1.3, 2.0, 5.0};

// Only a difference that the data support gets a colour.
std::string shade_of(const Slowdown& slowdown) {
  if (!stands_out(slowdown)) {
    return "plain";
  }
  const double size = std::max(slowdown.ratio, 1 / slowdown.ratio);
  return fmt::format("{}{}", slowdown.ratio > 1 ? 's' : 'f',
                     std::ranges::upper_bound(shade_starts, size) - shade_starts.begin());
}

// The caller closes the cell.
void open_slowdown_cell(Markup& html, const Slowdown& slowdown, bool unproven) {
  html.add(R"(<td class="{}" data-key="{:.6g}">)", shade_of(slowdown), slowdown.ratio);
  if (slowdown.verdict == stats::Verdict::identical) {
    html.add("<span>identical{}</span>", unproven ? "†" : "");
    return;
  }
  const auto [ratio, margin] = split_at_margin(format_slowdown(slowdown));
  html.add("<b>{}{}</b> <span>{}{}</span>", ratio, unproven ? "†" : "", margin,
           verdict_mark(slowdown));
}

void add_heat_cell(Markup& html, const Cell& cell, const BuildSummary& build, bool is_baseline,
                   const ShownUnit& unit, std::optional<CoreState> shown) {
  if (!cell.has_value()) {
    // The reason may be cut short here, because the notes give it in full.
    html.add(R"(<td class="failed" title="{}">{}</td>)",
             fmt::format("{:.200}", for_posting(cell.reason)), name_of(cell.status));
    return;
  }
  const std::string value = unit.format(cell);
  if (is_baseline || !cell.slowdown) {
    const auto [centre, error] = split_at_margin(value);
    html.add(R"(<td class="base">{} <span>{}</span>)", centre, error);
    if (!is_baseline) {
      html.add("<em>no baseline</em>");
    }
  } else {
    open_slowdown_cell(html, *cell.slowdown, build.audit && is_unproven(*build.audit));
    html.add("<small>{}</small>", value);
    if (const std::string memory = format_memory_growth(build); !memory.empty()) {
      html.add("<small>peak memory {}</small>", memory);
    }
    if (const std::string remark = core_remark(cell, shown); !remark.empty()) {
      html.add("<small>{}</small>", remark);
    }
  }
  html.add("</td>");
}

void add_heat_head(Markup& html, const Table& table) {
  html.add("<thead>");
  if (const auto groups = table.groups(); groups.size() > 1) {
    html.add(R"(<tr class="machines"><td></td>)");
    for (const ColumnGroup& group : groups) {
      html.add(R"(<th colspan="{}">{}</th>)", group.end - group.first, group.machine);
    }
    html.add("</tr>");
  }
  html.add(R"(<tr><th scope="col" data-sort="name"><button>Row</button></th>)");
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    const std::string& title = table.columns[column].title;
    if (table.is_baseline(column)) {
      html.add(R"(<th scope="col" class="base"><span>{}</span></th>)", title);
    } else {
      const std::size_t slash = title.rfind('/') + 1; // the title may wrap after its label
      html.add(R"(<th scope="col" data-sort="key"><button>{}<wbr>{}</button></th>)",
               title.substr(0, slash), title.substr(slash));
    }
  }
  html.add("</tr></thead>\n");
}

void add_heat_foot(Markup& html, const Table& table) {
  html.add(R"(<tfoot><tr><th scope="row">Geometric mean<small>{}</small></th>)",
           counted(table.geomean_rows, "row"));
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    const auto& geomean = table.geomeans[column];
    if (table.is_baseline(column)) {
      html.add(R"(<td class="base">{})", geomean ? "1" : "–");
    } else if (geomean) {
      open_slowdown_cell(html, *geomean, table.geomean_includes(column, is_unproven));
    } else {
      html.add("<td>–");
    }
    html.add("</td>");
  }
  html.add("</tr></tfoot>");
}

void add_shade_key(Markup& html, std::string_view name, std::string_view class_prefix) {
  html.add(R"(<p class="key"><span>{}</span>)", name);
  for (std::size_t shade = 0; shade < shade_starts.size(); ++shade) {
    html.add(R"(<i class="{}{}">&gt;{:g}×</i>)", class_prefix, shade + 1, shade_starts.at(shade));
  }
  html.add("</p>");
}

} // namespace

Rendered heat_map_of(const Table& table) {
  Markup html;
  html.add(R"(<div class="card scroll" tabindex="0"><table class="heat">)");
  add_heat_head(html, table);
  html.add("<tbody>\n");
  std::size_t number = 0;
  const auto shown = shown_state(table);
  for (const auto& [subtable, row] : table.rows()) {
    html.add(R"(<tr><th scope="row"><a href="#row-{}">{}</a><small>{}</small></th>)", ++number,
             row_label(table, subtable, row), unit_and_direction(row));
    const ShownUnit unit(row);
    for (std::size_t column = 0; column < row.cells.size(); ++column) {
      add_heat_cell(html, row.cells[column], subtable.builds[column], table.is_baseline(column),
                    unit, shown);
    }
    html.add("</tr>\n");
  }
  html.add("</tbody>");
  if (table.count_rows() > 1) {
    add_heat_foot(html, table);
  }
  html.add("</table></div>\n<div class=\"keys\">");
  add_shade_key(html, "Slower", "s");
  add_shade_key(html, "Faster", "f");
  html.add(
      "\n</div><p class=\"aside\">{} Only a cell whose interval excludes 1 has a colour. † marks "
      "a mitigation that the audit found partial or could not verify."
      "<span class=\"on-screen\"> Click a heading to sort.</span></p>\n",
      cell_legend(table));
  return {html.take()};
}

} // namespace flagcost::output
