#include "report/geomean.hpp"
#include "report/heading.hpp"
#include "report/notes.hpp"
#include "report/page/assets.hpp"
#include "report/page/axis.hpp"
#include "report/page/wording.hpp"
#include "report/page_formats.hpp"
#include "support/terminal.hpp"

#include <algorithm>

namespace flagcost::report {
namespace page {
namespace {

// The viewer chooses the font, so this errs on the wide side. For a size of 14 pixels.
int width_of_text(std::string_view text) {
  const std::string shown = printable(text);
  const auto wide = std::ranges::count_if(
      shown, [](char c) { return (c >= '@' && c <= 'Z') || c == 'm' || c == 'w' || c == '%'; });
  return static_cast<int>(display_width(shown)) * 8 + static_cast<int>(wide) * 5;
}

// What a reader of the chart alone must know beside a bar.
std::string remark_for(const Answer& answer) {
  Strings parts{answer.against.empty() ? "" : "against " + answer.against, answer.gaps,
                answer.audit.empty() || answer.audit == "not audited" ? answer.audit
                                                                      : "audit: " + answer.audit};
  std::erase(parts, "");
  return join(parts, "; ");
}

class SummaryChart {
public:
  explicit SummaryChart(const Table& table)
      : _table(table), _answers(answers_of(table)), _axis(_answers) {
    int titles = 0;
    int intervals = 0;
    int remarks = 0;
    for (const auto& answer : _answers) {
      titles = std::max(titles, width_of_text(answer.title));
      intervals = std::max(intervals, width_of_text(answer.overall ? interval_text(*answer.overall)
                                                                   : answer.instead));
      remarks = std::max(remarks, width_of_text(remark_for(answer)));
    }
    _plot_x = margin + titles + gap;
    _remark_x = interval_x() + intervals + gap;
    _width = _remark_x + remarks + margin;
  }

  std::string draw() {
    add_paragraph("title", summary_title(_table), 12, 26);
    add_paragraph("aside", title_of(_table), 7, 18);
    for (const auto& warning : _table.warnings) {
      add_paragraph("warning", "Warning: " + warning, 7, 18);
    }
    if (!_table.finished) {
      add_paragraph("warning", "This study did not finish.", 7, 18);
    }
    _y += 16;
    open_plot(22);
    _axis.draw_labels(_body, 14);
    _body.add("</svg>\n");
    _y += 22;
    for (const Group& group : groups_of(_table)) {
      if (!group.name.empty()) {
        add_paragraph("group", group.name, 9, 24);
        _y += 8;
      }
      for (std::size_t column = group.first; column < group.end; ++column) {
        add_answer(_answers[column]);
      }
    }
    _y += 10;
    add_paragraph("aside",
                  fmt::format("{} Whiskers are 95% intervals, on a logarithmic scale. Above 1 is "
                              "worse; = means the same within {:g}%, and ? unresolved.",
                              geomean_note(_table), _table.study.settings.precision * 100),
                  7, 18);
    return framed();
  }

private:
  static constexpr int margin = 24;
  static constexpr int gap = 16;
  static constexpr int plot_width = 380;
  static constexpr int line_height = 30;

  int ratio_x() const { return _plot_x + plot_width + gap; }
  int interval_x() const { return ratio_x() + 88; }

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

  void add_answer(const Answer& answer) {
    const int text_y = _y + line_height / 2 + 5;
    add_text("name", margin, text_y, answer.title);
    open_plot(line_height);
    _axis.draw_grid(_body);
    if (answer.overall) {
      _axis.draw_bar(_body, *answer.overall, line_height / 2);
    }
    _body.add("</svg>\n");
    if (const auto& overall = answer.overall) {
      add_text("ratio", ratio_x(), text_y, ratio_text(*overall).append(verdict_mark(*overall)));
      add_text("aside", interval_x(), text_y, interval_text(*overall));
    } else {
      add_text(answer.is_baseline ? "aside" : "warning", ratio_x(), text_y, answer.instead);
    }
    add_text(answer.audit_doubtful || !answer.gaps.empty() ? "warning" : "aside", _remark_x, text_y,
             remark_for(answer));
    _y += line_height;
  }

  std::string framed() {
    Markup frame;
    frame.add("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
              R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" )"
              R"(viewBox="0 0 {0} {1}" role="img">)"
              "\n<title>{2}</title>\n<style>\n",
              _width, _y + margin, summary_title(_table));
    frame.add_asset(chart_css);
    frame.add("</style>\n<rect class=\"paper\" width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n");
    return frame.take() + _body.take() + "</svg>\n";
  }

  const Table& _table;
  std::vector<Answer> _answers;
  RatioAxis _axis;
  int _plot_x = 0;
  int _remark_x = 0;
  int _width = 0;
  int _y = 12;
  Markup _body;
};

} // namespace
} // namespace page

std::string to_svg(const Table& table) {
  return page::SummaryChart(table).draw();
}

} // namespace flagcost::report
