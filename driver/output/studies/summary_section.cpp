#include "output/studies/ratio_axis.hpp"
#include "output/studies/sections.hpp"

namespace flagcost::output {
namespace {

void add_small(Markup& html, std::string_view kind, const std::string& text) {
  if (!text.empty()) {
    html.add(R"(<small class="{}">{}</small>)", kind, text);
  }
}

void add_summary_line(Markup& html, const ColumnSummary& line, const RatioAxis& axis) {
  html.add(R"(<tr class="{}"><th scope="row">{})", line.is_baseline ? "base" : "variant",
           line.title);
  add_small(html, "aside", line.against);
  add_small(html, "doubt", line.gaps);

  html.add(R"(</th><td class="overall">)");
  if (line.overall) {
    html.add("<b>{}</b>", line.overall_text);
    add_small(html, "aside", line.interval);
  } else {
    html.add(R"(<span class="{}">{}</span>)", line.is_baseline ? "aside" : "doubt",
             line.overall_text);
  }

  html.add(R"(</td><td class="plot"><svg aria-hidden="true">)");
  axis.draw_grid(html);
  if (line.overall) {
    html.add(R"(<svg y="50%">)");
    axis.draw_bar(html, *line.overall, 0);
    html.add("</svg>");
  }

  html.add(R"(</svg></td><td class="audit">)");
  if (!line.audit.empty()) {
    html.add(R"(<span class="badge {}">{}</span>)", line.unproven.empty() ? "" : "doubt",
             line.audit);
    add_small(html, "aside", line.unproven);
  }
  html.add("</td></tr>\n");
}

Rendered summary_chart(const Table& table) {
  Markup html;
  const std::vector<ColumnSummary> summaries = summarise(table);
  const RatioAxis axis(summaries);
  html.add(R"(<div class="card"><table class="answers"><thead><tr><th>Variant</th>)"
           R"(<th class="overall">Overall</th><td class="plot"><svg aria-hidden="true">)"
           R"(<svg y="50%">)");
  axis.draw_labels(html, 4);
  html.add("</svg></svg></td><th>Audit</th></tr></thead>\n");
  add_line_per_column(html, table, 4,
                      [&](std::size_t column) { add_summary_line(html, summaries[column], axis); });
  html.add("</table></div>\n");
  return {html.take()};
}

} // namespace

Section summary_section(const Table& table, Medium medium) {
  if (table.count_rows() == 0 || medium != Medium::page) {
    return {};
  }
  return {"summary",
          summary_title(table),
          {summary_chart(table), Paragraph{chart_legend(table), Tone::aside}},
          "Summary"};
}

} // namespace flagcost::output
