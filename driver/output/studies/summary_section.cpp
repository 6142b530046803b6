#include "output/studies/core.hpp"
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

  html.add(R"(</svg></td><td class="worst">)");
  if (const auto& worst = line.worst) {
    const auto [ratio, margin] = split_at_margin(format_slowdown(*worst));
    html.add(R"(<b>{}</b> <span class="aside">{}{}</span>)", ratio, margin, verdict_mark(*worst));
    add_small(html, "aside", line.worst_row);
  }

  html.add(R"(</td><td class="audit">)");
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
  html.add("</svg></svg></td><th>Worst row</th><th>Audit</th></tr></thead>\n");
  add_line_per_column(html, table, 5,
                      [&](std::size_t column) { add_summary_line(html, summaries[column], axis); });
  html.add("</table></div>\n");
  return {html.take()};
}

GridCell with_aside(GridCell cell, const std::string& aside) {
  cell.text += aside.empty() ? "" : " (" + aside + ")";
  return cell;
}

Grid summary_grid(const Table& table) {
  Grid grid{{{"Variant"},
             {"Overall", Content::numbers},
             {"Overhead (95% interval)", Content::numbers},
             {"Worst row"},
             {"Audit"}}};
  for (std::size_t column = 0; const ColumnSummary& line : summarise(table)) {
    if (const std::string& machine = table.columns[column].machine;
        table.starts_group(column++) && !machine.empty()) {
      grid.add({{machine, Tone::strong}}, GridRow::Kind::heading);
    }
    grid.add({with_aside({line.title}, line.against),
              with_aside({line.overall_text, slowdown_cell(line.overall).tone}, line.gaps),
              {line.overall ? format_overhead(*line.overall) : ""},
              with_aside({line.worst ? format_slowdown(*line.worst) : ""}, line.worst_row),
              with_aside({line.audit}, line.unproven)});
  }
  return grid;
}

// A table of one row needs no mean and no worst row, and has a line for each variant instead.
Grid only_row_grid(const Table& table) {
  const Subtable& subtable = table.subtables.front();
  const Row& row = subtable.rows.front();
  Grid grid{{{"Variant"},
             {"Overhead (95% interval)", Content::numbers},
             {row.metric.name + " (" + unit_and_direction(row.metric) + ")", Content::numbers},
             {"Runs", Content::numbers},
             {"Audit"},
             {"Core"}}};
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    const Cell& cell = row.cells[column];
    GridCell overhead = cell.is_compared() ? slowdown_cell(cell.slowdown)
                                           : GridCell{why_not_compared(cell), Tone::doubt};
    if (cell.is_compared() && cell.slowdown->verdict != stats::Verdict::identical) {
      overhead.text = format_overhead(*cell.slowdown);
    }
    grid.add(
        {{table.columns[column].title},
         table.is_baseline(column) && cell.has_value() ? GridCell() : overhead,
         {cell.has_value() ? format_value(cell.value, cell.standard_error) : ""},
         {cell.samples.empty() ? "" : std::to_string(cell.samples.size())},
         {table.is_imported(column) ? not_audited : format_audit(subtable.builds[column].record)},
         {core_remark(cell, shown_state(table))}});
  }
  if (std::ranges::all_of(grid.rows, [](auto& one) { return one.cells.back().text.empty(); })) {
    grid.columns.pop_back();
  }
  return grid;
}

} // namespace

bool has_one_row(const Table& table) {
  return table.subtables.size() == 1 && table.count_rows() == 1 &&
         std::ranges::count_if(table.study.variants, &Variant::is_baseline) == 1;
}

// A terminal has the means at the foot of its table, where the reader's eye is.
Section summary_section(const Table& table, Medium medium) {
  if (table.count_rows() == 0 || medium == Medium::terminal) {
    return {};
  }
  if (medium == Medium::page) {
    return {"summary",
            summary_title(table),
            {summary_chart(table), Paragraph{chart_legend(table), Tone::aside}},
            "Summary"};
  }
  if (has_one_row(table)) {
    return {"summary",
            "",
            {only_row_grid(table),
             Paragraph{
                 fmt::format("{} A value's ± is its standard error. Clear differences are bold, {}",
                             core_line(table), legend_of_marks(table))}}};
  }
  return {"summary",
          summary_title(table),
          {summary_grid(table), Paragraph{core_line(table) + " " + geomean_note(table)}}};
}

} // namespace flagcost::output
