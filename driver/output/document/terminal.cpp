#include "output/document/document.hpp"

#include <numeric>

namespace flagcost::output {
namespace {

// Sets a grid in columns. Those that do not fit side by side go on in further panels below, and the
// columns of one group stay together if they can.
class ColumnLayout {
public:
  ColumnLayout(const Grid& grid, const TerminalStyle& style)
      : _grid(grid), _rows(grid.rows), _style(style), _widths(grid.columns.size()) {
    if (const auto header = grid.header()) {
      _rows.insert(_rows.begin(), *header);
    }
    for (GridRow& row : _rows) {
      for (std::size_t column = 0; column < _widths.size(); ++column) {
        row.cells[column].text = printable(row.cells[column].text);
        _widths[column] = std::max(_widths[column], room_for(row.cells[column].text, column));
      }
    }
    // Long labels take whatever room the other columns leave, if those have no prose.
    if (!find_by(grid.columns, Content::prose, &GridColumn::content)) {
      const std::size_t spare = style.width - std::min(width_of(1, _widths.size()), style.width);
      for (const GridRow& row : _rows) {
        const std::size_t width = display_width(row.cells.front().text);
        _widths[0] = std::max(_widths[0], width <= spare ? width : 0);
      }
    }
    for (std::size_t first = 1; first < _widths.size(); first = grid.end_of_group(first)) {
      const std::size_t needed =
          std::min(display_width(printable(grid.columns[first].group)) + 3, _widest_label);
      _widths[first] += needed - std::min(needed, width_of(first, grid.end_of_group(first)));
    }
  }

  std::string print() {
    Strings panels;
    for (std::size_t first = 1, end = 0; first < _widths.size(); first = end) {
      end = end_of_panel(first);
      const std::size_t spare =
          _style.width - std::min(_widths[0] + width_of(first, end), _style.width);
      for (std::size_t column = first; column < end; ++column) {
        _widths[column] += std::min<std::size_t>(spare / (end - first), 2);
      }
      std::string& text = panels.emplace_back(group_names(first, end));
      for (const GridRow& row : _rows) {
        text += row.kind == GridRow::Kind::heading && &row != _rows.data() ? "\n" : "";
        text += row.is_left_out_of(first, end) ? "" : print_row(row, first, end);
      }
    }
    return join(panels, "\n");
  }

private:
  // A label that is too long gets lines of its own, and prose takes whatever is left.
  std::size_t room_for(const std::string& text, std::size_t column) const {
    const std::size_t width = display_width(text);
    if (column == 0) {
      return width > _widest_label ? 0 : width;
    }
    return _grid.columns[column].content == Content::prose ? 0 : width + 2;
  }

  std::size_t width_of(std::size_t first, std::size_t end) const {
    const auto widths = std::span(_widths).subspan(first, end - first);
    return std::reduce(widths.begin(), widths.end());
  }

  std::size_t end_of_panel(std::size_t first) const {
    std::size_t end = first + 1;
    while (end < _widths.size() && _widths[0] + width_of(first, end + 1) <= _style.width) {
      ++end;
    }
    std::size_t whole_groups = first;
    while (whole_groups < end && _grid.end_of_group(whole_groups) <= end) {
      whole_groups = _grid.end_of_group(whole_groups);
    }
    return whole_groups > first ? whole_groups : end;
  }

  std::string group_names(std::size_t first, std::size_t end) const {
    if (_grid.columns[first].group.empty()) {
      return "";
    }
    std::string text(_widths[0], ' ');
    for (std::size_t column = first; column < end; column = _grid.end_of_group(column)) {
      const std::size_t room = width_of(column, std::min(_grid.end_of_group(column), end));
      const std::string name = printable(_grid.columns[column].group);
      text += "  " + _style.paint(name, Tone::strong);
      for (std::size_t used = display_width(name) + 3; used < room; ++used) {
        text += used == display_width(name) + 3 ? " " : "─";
      }
      text += ' ';
    }
    return ended_line(text);
  }

  std::string print_row(const GridRow& row, std::size_t first, std::size_t end) const {
    const GridCell& label = row.cells.front();
    const auto spaces = [](std::size_t count) { return std::string(count, ' '); };
    std::string text;
    if (display_width(label.text) <= _widths[0]) {
      text = _style.paint(label.text, label.tone) + spaces(_widths[0] - display_width(label.text));
    } else {
      const std::string indent =
          spaces(std::min<std::size_t>(label.text.find_first_not_of(' '), 4));
      text =
          _style.paint(hanging(indent, label.text, _style.width), label.tone) + spaces(_widths[0]);
    }
    for (std::size_t column = first; column < end; ++column) {
      const GridCell& cell = row.cells[column];
      const Content content = _grid.columns[column].content;
      if (content == Content::prose) {
        const std::string indent = spaces(_widths[0] + width_of(first, column) + 2);
        text += "  " + _style.paint(trim(hanging(indent, cell.text, _style.width)), cell.tone);
        continue;
      }
      const std::string gap = spaces(_widths[column] - 2 - display_width(cell.text));
      const std::string painted = _style.paint(cell.text, cell.tone);
      text += content == Content::numbers ? fmt::format(" {}{}{}", gap, painted, cell.mark)
                                          : fmt::format("  {}{}", painted, gap);
    }
    return ended_line(text);
  }

  const Grid& _grid;
  std::vector<GridRow> _rows; // with the header, and with printable text
  const TerminalStyle& _style;
  std::size_t _widest_label = std::min<std::size_t>(32, _style.width / 3);
  std::vector<std::size_t> _widths;
};

struct TerminalBlocks {
  const TerminalStyle& style;

  std::string operator()(const Paragraph& one) const {
    return style.paint(trim(hanging("", one.text, style.width)), one.tone) + '\n';
  }
  std::string operator()(const Warning& one) const {
    return style.paint(trim(hanging("Warning: ", one.text, style.width)), Tone::doubt) + '\n';
  }
  std::string operator()(const List& list) const {
    return join(
        transformed(list.items, [&](auto& item) { return hanging("- ", item, style.width); }), "");
  }
  std::string operator()(const Code& code) const {
    return join(transformed(lines(code.text),
                            [](auto& line) { return ended_line("    " + printable(line)); }),
                "");
  }
  std::string operator()(const Rendered& one) const { return one.text; }

  // As paragraphs, rows that have the same first cell stand below it together.
  std::string operator()(const Grid& grid) const {
    if (grid.columns.front().content != Content::prose) {
      return ColumnLayout(grid, style).print();
    }
    std::string text;
    std::string_view previous;
    for (const auto& [cells, kind] : grid.rows) {
      if (std::exchange(previous, cells.front().text) != cells.front().text) {
        text += "  " + style.paint(printable(cells.front().text), cells.front().tone) + '\n';
      }
      for (std::size_t i = 1; i < cells.size(); ++i) {
        const std::string_view indent = i == 1 ? "    " : "      ";
        text += cells[i].text.empty() ? "" : hanging(indent, cells[i].text, style.width);
      }
    }
    return text;
  }
};

} // namespace

std::string terminal_text_of(const Document& document, const TerminalStyle& style) {
  const auto text_of = [&](const Block& block) { return std::visit(TerminalBlocks{style}, block); };
  const auto heading = [&](const std::string& text) {
    return text.empty() ? "" : style.heading(printable(text));
  };
  Strings parts{
      heading(document.title) +
      text_of(Paragraph{document.byline, Tone::aside}).substr(document.byline.empty() ? 1 : 0)};
  for (const Section& section : document.sections) {
    parts.push_back(heading(section.heading) + join(transformed(section.blocks, text_of), "\n"));
  }
  append(parts, {join(transformed(document.conclusion, text_of), ""),
                 join(transformed(document.verdict, text_of), "")});
  return join(without(parts, {""}), "\n");
}

} // namespace flagcost::output
