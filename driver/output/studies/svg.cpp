#include "output/document/assets.hpp"
#include "output/studies/background.hpp"
#include "output/studies/formats.hpp"
#include "output/studies/phrases.hpp"
#include "output/studies/ratio_axis.hpp"
#include "output/studies/reproduce.hpp"

// The chart of each variant's overall slowdown, as a file of its own.
namespace flagcost::output {
namespace {

// Estimates the width in pixels at a font size of 14. The viewer chooses the font, so the estimate
// errs on the wide side.
int width_of_text(std::string_view text) {
  const std::string shown = printable(text);
  const auto wide = std::ranges::count_if(
      shown, [](char c) { return (c >= '@' && c <= 'Z') || c == 'm' || c == 'w' || c == '%'; });
  return static_cast<int>(display_width(shown)) * 8 + static_cast<int>(wide) * 5;
}

// Says what someone who sees only the chart must know about a bar.
std::string remark_for(const ColumnSummary& summary) {
  const std::string audit = (summary.is_audited ? "audit: " : "") + summary.audit;
  return join(distinct({summary.against, summary.gaps, audit}), "; ");
}

class SummaryChart {
public:
  explicit SummaryChart(const Table& table) : _table(table) {}

  std::string draw() {
    if (_table.gate) {
      add_paragraph("group", gate_verdict(*_table.gate), 9, 24);
      for (const auto& detail : gate_details(*_table.gate)) {
        add_paragraph("warning", detail, 7, 18);
      }
      _y += 8;
    }
    add_paragraph("title", title_of(_table), 12, 26);
    add_paragraph("aside", summary_title(_table) + "; " + byline_of(_table), 7, 18);
    for (const auto& warning : warnings_on(_table)) {
      add_paragraph("warning", "Warning: " + for_posting(warning), 7, 18);
    }
    _y += 16;
    open_plot(22);
    _axis.draw_labels(_body, 14);
    _body.add("</svg>\n");
    _y += 22;
    for (const ColumnGroup& group : _table.groups()) {
      if (!group.machine.empty()) {
        add_paragraph("group", group.machine, 9, 24);
        _y += 8;
      }
      for (std::size_t column = group.first; column < group.end; ++column) {
        add_line(_summaries[column]);
      }
    }
    _y += 10;
    add_paragraph("aside", chart_legend(_table), 7, 18);
    return framed();
  }

private:
  static constexpr int margin = 24;
  static constexpr int gap = 16;
  static constexpr int plot_width = 380;
  static constexpr int line_height = 30;

  int widest(const auto& text_of) const {
    return std::ranges::max(transformed(transformed(_summaries, text_of), width_of_text));
  }

  void add_text(std::string_view kind, int x, int y, std::string_view text) {
    if (!text.empty()) {
      _body.add("<text class=\"{}\" x=\"{}\" y=\"{}\">{}</text>\n", kind, x, y, text);
    }
  }

  void add_paragraph(std::string_view kind, std::string_view text, int letter_width, int leading) {
    const auto letters = static_cast<std::size_t>((_width - 2 * margin) / letter_width);
    for (const auto& line : wrap(printable(text), letters)) {
      _y += leading;
      add_text(kind, margin, _y, line);
    }
  }

  void open_plot(int height) {
    _body.add(R"(<svg x="{}" y="{}" width="{}" height="{}" overflow="visible">)", _plot_x, _y,
              plot_width, height);
  }

  void add_line(const ColumnSummary& summary) {
    const int text_y = _y + line_height / 2 + 5;
    add_text("name", margin, text_y, summary.title);
    open_plot(line_height);
    _axis.draw_grid(_body);
    if (summary.overall) {
      _axis.draw_bar(_body, *summary.overall, line_height / 2);
    }
    _body.add("</svg>\n");
    const char* kind_without_mean = summary.is_baseline ? "aside" : "warning";
    add_text(summary.overall ? "ratio" : kind_without_mean, _ratio_x, text_y, summary.overall_text);
    add_text("aside", _interval_x, text_y, summary.interval);
    const bool all_is_well = summary.unproven.empty() && summary.gaps.empty();
    add_text(all_is_well ? "aside" : "warning", _remark_x, text_y, remark_for(summary));
    _y += line_height;
  }

  std::string framed() {
    Markup frame;
    frame.add("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
              R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" )"
              R"(viewBox="0 0 {0} {1}" role="img">)"
              "\n<title>{2}</title>\n<style>\n",
              _width, _y + margin, title_of(_table));
    frame.add_markup(chart_css);
    frame.add("</style>\n<rect class=\"paper\" width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n");
    return frame.take() + _body.take() + "</svg>\n";
  }

  const Table& _table;
  std::vector<ColumnSummary> _summaries = summarise(_table);
  RatioAxis _axis{_summaries};
  int _plot_x = margin + widest(&ColumnSummary::title) + gap;
  int _ratio_x = _plot_x + plot_width + gap;
  int _interval_x = _ratio_x + 88;
  int _interval_width = widest([](const ColumnSummary& summary) {
    return summary.overall ? summary.interval : summary.overall_text;
  });
  int _remark_x = _interval_x + _interval_width + gap;
  int _width = _remark_x + widest(remark_for) + margin;
  int _y = 12;
  Markup _body;
};

} // namespace

std::string to_svg(const Table& table) {
  return SummaryChart(table).draw();
}

} // namespace flagcost::output
