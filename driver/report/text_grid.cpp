#include "report/text_grid.hpp"

#include <algorithm>
#include <numeric>

namespace flagcost::report::grid {
namespace {

// A longer label gets lines of its own.
constexpr std::size_t widest_label = 32;

class Printer {
public:
  Printer(const std::vector<Line>& lines, const std::vector<Group>& groups,
          const TerminalStyle& style)
      : _lines(lines), _groups(groups), _style(style), _widths(groups.back().end) {
    for (const auto& line : lines) {
      const std::size_t width = display_width(line.label.text);
      _label_width = std::max(_label_width, width > widest_label ? 0 : width);
      for (std::size_t column = 0; column < line.entries.size(); ++column) {
        _widths[column] = std::max(_widths[column], display_width(line.entries[column].text) + 2);
      }
    }
    for (const Group& group : groups) {
      const std::size_t needed = std::min(display_width(printable(group.name)) + 3, widest_label);
      _widths[group.first] += needed - std::min(needed, width_of(group.first, group.end));
    }
  }

  std::string print() {
    std::string text;
    for (std::size_t first = 0, end = 0; first < _widths.size(); first = end) {
      end = end_of_panel(first);
      const std::size_t used = std::min(_label_width + width_of(first, end), _style.width);
      for (std::size_t column = first; column < end; ++column) {
        _widths[column] += std::min<std::size_t>((_style.width - used) / (end - first), 2);
      }
      text += names_of_groups(first, end);
      for (const auto& line : _lines) {
        text += print_line(line, first, end);
      }
      text += '\n';
    }
    return text;
  }

private:
  std::size_t width_of(std::size_t first, std::size_t end) const {
    const auto widths = std::span(_widths).subspan(first, end - first);
    return std::reduce(widths.begin(), widths.end());
  }

  std::size_t end_of_panel(std::size_t first) const {
    std::size_t end = first + 1;
    while (end < _widths.size() && _label_width + width_of(first, end + 1) <= _style.width) {
      ++end;
    }
    const Group& last = *std::ranges::upper_bound(_groups, end - 1, {}, &Group::end);
    return end < last.end && last.first > first ? last.first : end;
  }

  std::string names_of_groups(std::size_t first, std::size_t end) const {
    if (_groups.front().name.empty()) {
      return "";
    }
    std::string text(_label_width, ' ');
    for (const Group& group : _groups) {
      if (group.first < end && group.end > first) {
        const std::size_t room = width_of(std::max(group.first, first), std::min(group.end, end));
        const std::string name = printable(group.name);
        text += "  " + _style.paint(name, Colour::bold);
        for (std::size_t used = display_width(name) + 3; used < room; ++used) {
          text += used == display_width(name) + 3 ? " " : "─";
        }
        text += ' ';
      }
    }
    return trimmed_line(text);
  }

  std::string print_line(const Line& line, std::size_t first, std::size_t end) const {
    const auto entries = line.entries.empty() ? std::span<const Entry>()
                                              : std::span(line.entries).subspan(first, end - first);
    if (line.optional && std::ranges::all_of(entries, &std::string::empty, &Entry::text)) {
      return "";
    }
    std::string above;
    std::string text = _style.paint(line.label.text, line.label.colour);
    std::size_t width = display_width(line.label.text);
    if (width > _label_width) {
      const std::string indent(line.label.text.find_first_not_of(' '), ' ');
      for (const auto& piece : wrap(trim(line.label.text), _style.width - indent.size())) {
        above += indent + _style.paint(piece, line.label.colour) + '\n';
      }
      text.clear();
      width = 0;
    }
    text.append(_label_width - width, ' ');
    for (std::size_t column = first; const Entry& entry : entries) {
      text.append(_widths[column++] - 1 - display_width(entry.text), ' ');
      text += _style.paint(entry.text, entry.colour) + entry.mark;
    }
    return above + trimmed_line(text);
  }

  static std::string trimmed_line(std::string text) {
    return text.erase(text.find_last_not_of(' ') + 1) + '\n';
  }

  const std::vector<Line>& _lines;
  const std::vector<Group>& _groups;
  const TerminalStyle& _style;
  std::size_t _label_width = 0;
  std::vector<std::size_t> _widths;
};

} // namespace

std::string print(const std::vector<Line>& lines, const std::vector<Group>& groups,
                  const TerminalStyle& style) {
  return Printer(lines, groups, style).print();
}

} // namespace flagcost::report::grid
