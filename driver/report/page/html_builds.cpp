#include "report/page/html_parts.hpp"
#include "support/quantity.hpp"

#include <algorithm>

namespace flagcost::report::page {
namespace {

bool has_costs(const Section& section) {
  return std::ranges::any_of(section.builds, [](const BuildSummary& build) {
    return build.record.code_bytes > 0 || build.peak_kib > 0 || build.record.build_seconds > 0;
  });
}

// Zero stands for not known.
void add_cost_cell(Markup& html, double amount, const std::string& text,
                   const std::optional<double>& growth) {
  html.add(R"(<td>{}</td><td class="aside">{}</td>)", amount > 0 ? text : "–",
           amount > 0 && growth ? fmt::format("{:+.1f}%", (*growth - 1) * 100) : "");
}

void add_cost_line(Markup& html, const Table& table, const Section& section, std::size_t column) {
  const BuildSummary& build = section.builds[column];
  const BuildSummary& baseline = section.builds[table.baseline_of(column)];
  const bool compared = &build != &baseline;
  const double code_kib = static_cast<double>(build.record.code_bytes) / 1024;
  const auto peak_kib = static_cast<double>(build.peak_kib);
  const double seconds = build.record.build_seconds;
  html.add(R"(<tr><th scope="row">{}</th>)", table.columns[column].title);
  add_cost_cell(html, code_kib, format_size(code_kib), compared ? build.code_growth : std::nullopt);
  add_cost_cell(html, peak_kib, format_size(peak_kib),
                compared && baseline.peak_kib > 0
                    ? std::optional(peak_kib / static_cast<double>(baseline.peak_kib))
                    : std::nullopt);
  html.add("<td>{}</td></tr>\n", seconds > 0 ? fmt::format("{:.2f} s", seconds) : "–");
}

} // namespace

bool has_build_costs(const Table& table) {
  return std::ranges::any_of(table.sections, has_costs);
}

void add_build_costs(Markup& html, const Table& table) {
  html.add("<p class=\"aside\">These have no intervals. Peak memory is the most that any run took. "
           "Build time is the CPU time of one build; variants may share compilations, so it is no "
           "measure of a flag's cost.</p>\n<div class=\"cards\">\n");
  for (const auto& section : table.sections) {
    if (has_costs(section)) {
      html.add(R"(<article class="card"><h3>{}</h3><div class="scroll"><table class="costs">)"
               R"(<thead><tr><td></td><th>Code</th><td></td><th>Peak memory</th><td></td>)"
               R"(<th>Build</th></tr></thead>)",
               section.workload.name);
      add_line_per_column(html, table, 6,
                          [&](std::size_t column) { add_cost_line(html, table, section, column); });
      html.add("</table></div></article>\n");
    }
  }
  html.add("</div>\n");
}

} // namespace flagcost::report::page
