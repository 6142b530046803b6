#include "output/studies/sections.hpp"

#include <cmath>

namespace flagcost::output {
namespace {

// Returns the largest number that the chart of a row has to show.
double chart_end(const Row& row) {
  double largest = 0;
  for (const auto& cell : row.cells) {
    if (cell.has_value()) {
      largest = std::max(largest, cell.value + cell.standard_error.value_or(0));
      for (const double sample : cell.samples) {
        largest = std::max(largest, sample);
      }
    }
  }
  return largest;
}

// Draws a cell's bar from zero, in a box of 1000 by 20 that the page stretches.
void add_bar(Markup& html, const Cell& cell, std::string_view kind, double end) {
  const auto place = [&](double value) { return std::lround(std::max(value, 0.0) / end * 1000); };
  html.add(R"(<svg viewBox="0 0 1000 20" preserveAspectRatio="none" aria-hidden="true">)"
           R"(<rect class="bar {}" width="{}" height="20"/><path class="dots" d=")",
           kind, place(cell.value));
  // One path for all samples keeps a large page small. A line of no length shows as a dot.
  const std::size_t count = cell.samples.size();
  for (std::size_t i = 0; i < count; ++i) {
    html.add("M{} {}h0", place(cell.samples[i]), 2 + (34 * i + 17) / (2 * count));
  }
  html.add("\"/>");
  if (const auto& error = cell.standard_error) {
    html.add(R"(<path class="whisker" d="M{0} 4v12m0-6H{1}m0-6v12"/>)", place(cell.value - *error),
             place(cell.value + *error));
  }
  html.add("</svg>");
}

void add_chart_line(Markup& html, const Table& table, const Cell& cell, std::size_t column,
                    const ShownUnit& unit, double end) {
  html.add(R"(<tr><th scope="row">{}</th>)", table.columns[column].title);
  if (!cell.has_value()) {
    html.add("<td class=\"doubt\" colspan=\"4\">{}</td></tr>\n", name_of(cell.status));
    return;
  }
  const bool compared = cell.slowdown && !table.is_baseline(column);
  html.add(R"(<td class="plot">)");
  add_bar(html, cell, compared ? name_of(cell.slowdown->verdict) : "", end);
  html.add("</td><td>{}</td><td>{}</td><td>{}{}</td></tr>\n", unit.format(cell),
           cell.samples.empty() ? "–" : std::to_string(cell.samples.size()),
           compared ? format_ratio(*cell.slowdown) : "",
           compared ? verdict_mark(*cell.slowdown) : "");
}

void add_sample_list(Markup& html, const Table& table, const Row& row) {
  const auto has_samples = [](const Cell& cell) {
    return cell.has_value() && !cell.samples.empty();
  };
  if (std::ranges::none_of(row.cells, has_samples)) {
    return;
  }
  const ShownUnit unit(row);
  html.add(R"(<details class="on-screen"><summary>Samples</summary><pre>)");
  for (std::size_t column = 0; column < row.cells.size(); ++column) {
    if (const Cell& cell = row.cells[column]; has_samples(cell)) {
      html.add("{}", table.study.variants[column].name);
      if (cell.method != MethodId::automatic) {
        html.add(" ({})", name_of(cell.method));
      }
      html.add(":");
      for (const double sample : cell.samples) {
        html.add(" {:.7g}", sample * unit.factor);
      }
      html.add("\n");
    }
  }
  html.add("</pre></details>");
}

} // namespace

Section chart_section(const Table& table, Medium medium) {
  if (medium != Medium::page || table.count_rows() == 0) {
    return {};
  }
  Markup html;
  html.add("<div class=\"cards\">\n");
  std::size_t number = 0;
  for (const auto& [subtable, row] : table.rows()) {
    html.add(R"(<article class="card" id="row-{}"><h3>{}</h3><table class="chart"><thead><tr>)"
             R"(<td colspan="2">{}</td><th>Value ±SE</th><th>N</th><th>Slowdown</th></tr></thead>)",
             ++number, row_label(table, subtable, row), unit_and_direction(row));
    const double end = chart_end(row);
    const ShownUnit unit(row);
    add_line_per_column(html, table, 5, [&](std::size_t column) {
      add_chart_line(html, table, row.cells[column], column, unit, end);
    });
    html.add("</table>");
    add_sample_list(html, table, row);
    html.add("</article>\n");
  }
  html.add("</div>\n");
  const Paragraph legend{
      "Bars start at zero, and whiskers reach one standard error each way. Each "
      "dot is a sample, with the first at the top. A slowdown from paired rounds "
      "need not equal the quotient of two values, and is the better figure.",
      Tone::aside};
  return {"charts", "Values and samples", {legend, Rendered{html.take()}}, "Charts"};
}

} // namespace flagcost::output
