#include "report/formats.hpp"
#include "report/heading.hpp"
#include "report/notes.hpp"
#include "report/numbers.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace flagcost::report {
namespace {

struct Entry {
  std::string text;
  Colour colour = Colour::none;
  char mark = ' '; // stands after the text, in the gap between columns
};

struct Line {
  Entry label;
  std::vector<Entry> entries; // one per variant, or none
};

Entry entry_of(const Slowdown& slowdown) {
  switch (slowdown.verdict) {
  case stats::Verdict::identical:
    return {"identical"};
  case stats::Verdict::slower:
    return {format_slowdown(slowdown), Colour::red};
  case stats::Verdict::faster:
    return {format_slowdown(slowdown), Colour::green};
  case stats::Verdict::same:
    return {format_slowdown(slowdown), Colour::none, '='};
  case stats::Verdict::unresolved:
    break;
  }
  return {format_slowdown(slowdown), Colour::none, '?'};
}

class LineMaker {
public:
  explicit LineMaker(const Table& table) : _table(table), _variants(table.study.variants) {}

  std::vector<Line> make() {
    for (const auto& section : _table.sections) {
      add_section(section);
    }
    add_line({"geometric mean", Colour::bold}, [&](std::size_t column) {
      const auto& geomean = _table.geomeans[column];
      if (!geomean) {
        return Entry{"-"};
      }
      return _variants[column].is_baseline() ? Entry{"1"} : entry_of(*geomean);
    });
    add_line({"  audit", Colour::dim}, [&](std::size_t column) {
      const bool partial = std::ranges::any_of(_table.sections, [&](const Section& section) {
        return section.builds[column].audit == "partial" &&
               contains(_table.geomean_workloads, section.workload.name);
      });
      return Entry{partial && _table.geomeans[column] ? "partial" : "", Colour::yellow};
    });
    return _lines;
  }

private:
  // A line with nothing in it is left out.
  void add_line(Entry label, const auto& entry_for) {
    Line line{std::move(label), {}};
    for (std::size_t column = 0; column < _variants.size(); ++column) {
      line.entries.push_back(entry_for(column));
    }
    if (std::ranges::any_of(line.entries, [](const Entry& entry) { return !entry.text.empty(); })) {
      _lines.push_back(std::move(line));
    }
  }

  void add_row(const Row& row) {
    add_line({"  " + printable(row.metric.name)}, [&](std::size_t column) {
      const Cell& cell = row.cells[column];
      return cell.status == Status::ok ? Entry{format_value(cell.value, cell.standard_error)}
                                       : Entry{std::string(name_of(cell.status)), Colour::yellow};
    });
    Line second{{fmt::format("  {} {}", row.metric.higher_is_better ? "↑" : "↓",
                             printable(row.metric.unit)),
                 Colour::dim},
                {}};
    for (std::size_t column = 0; column < _variants.size(); ++column) {
      const bool compared =
          row.cells[column].status == Status::ok && !_variants[column].is_baseline();
      second.entries.push_back(compared ? entry_of(*row.cells[column].slowdown) : Entry{});
    }
    _lines.push_back(std::move(second));
  }

  void add_section(const Section& section) {
    Line heading{{printable(section.workload.name), Colour::bold}, {}};
    for (const auto& variant : _variants) {
      heading.entries.push_back({printable(variant.name), Colour::bold});
    }
    _lines.push_back(std::move(heading));
    for (const auto& row : section.rows) {
      add_row(row);
    }
    add_line({"  N, method", Colour::dim}, [&](std::size_t column) {
      const Cell& cell = section.rows.at(0).cells[column];
      return Entry{cell.samples.empty()
                       ? ""
                       : fmt::format("{} {}", cell.samples.size(), name_of(cell.method)),
                   Colour::dim};
    });
    add_line({"  audit", Colour::dim}, [&](std::size_t column) {
      const Coverage* weakest = weakest_coverage(section.builds[column].record);
      return weakest ? Entry{printable(format_coverage(*weakest)),
                             weakest->verdict == "full" ? Colour::dim : Colour::yellow}
                     : Entry{};
    });
    add_line({"  code size", Colour::dim}, [&](std::size_t column) {
      const BuildSummary& build = section.builds[column];
      if (!build.code_growth) {
        return Entry{};
      }
      return Entry{
          _variants[column].is_baseline()
              ? fmt::format("{:.1f} KiB", static_cast<double>(build.record.code_bytes) / 1024)
              : fmt::format("{:+.1f}%", (*build.code_growth - 1) * 100),
          Colour::dim};
    });
    _lines.emplace_back();
  }

  const Table& _table;
  const std::vector<VariantRecord>& _variants;
  std::vector<Line> _lines;
};

std::string print_panel(const std::vector<Line>& lines, const std::vector<std::size_t>& widths,
                        std::size_t label_width, std::size_t first, std::size_t end,
                        const TerminalStyle& style) {
  std::string text;
  for (const auto& [label, entries] : lines) {
    std::string line = style.paint(label.text, label.colour);
    line.append(label_width - display_width(label.text), ' ');
    for (std::size_t column = first; column < std::min(end, entries.size()); ++column) {
      const Entry& entry = entries[column];
      line.append(widths[column] - 1 - display_width(entry.text), ' ');
      line += style.paint(entry.text, entry.colour) + entry.mark;
    }
    text += line.erase(line.find_last_not_of(' ') + 1) + '\n';
  }
  return text + '\n';
}

// Columns that do not fit beside each other go on in further panels.
std::string print_grid(const std::vector<Line>& lines, std::size_t columns,
                       const TerminalStyle& style) {
  std::size_t label_width = 0;
  std::vector<std::size_t> widths(columns);
  for (const auto& [label, entries] : lines) {
    label_width = std::max(label_width, display_width(label.text));
    for (std::size_t column = 0; column < entries.size(); ++column) {
      widths[column] = std::max(widths[column], display_width(entries[column].text) + 2);
    }
  }
  std::string text;
  for (std::size_t first = 0, end = 0; first < columns; first = end) {
    std::size_t used = label_width;
    for (; end < columns && (end == first || used + widths[end] <= style.width); ++end) {
      used += widths[end];
    }
    const std::size_t spare = (style.width - std::min(used, style.width)) / (end - first);
    for (std::size_t column = first; column < end; ++column) {
      widths[column] += std::min<std::size_t>(spare, 2);
    }
    text += print_panel(lines, widths, label_width, first, end, style);
  }
  return text;
}

std::string print_labelled(const Labelled& lines, const TerminalStyle& style) {
  std::size_t width = 0;
  for (const auto& [label, text] : lines) {
    width = std::max(width, display_width(printable(label)) + 2);
  }
  std::string result;
  for (const auto& [label, text] : lines) {
    result += hanging(pad_right(printable(label), width), text, style.width);
  }
  return result + '\n';
}

std::string legend_of(const Table& table) {
  std::string text = fmt::format(
      "Each cell: value ±SE, then slowdown (above 1 is worse) ±its 95% interval; = same within "
      "{:g}%, ? unresolved. ↑ higher is better, ↓ lower. ",
      table.study.settings.precision * 100);
  if (table.study.settings.layouts > 1) {
    text += fmt::format("Intervals include the spread between {} layouts. ",
                        table.study.settings.layouts);
  }
  return text + geomean_note(table);
}

} // namespace

std::string to_text(const Table& table, const TerminalStyle& style) {
  const StudyRecord& study = table.study;
  std::string text = style.paint(printable(title_of(table)), Colour::bold) + "\n\n";
  text += print_labelled(describe_system(table), style);
  text += print_labelled(describe_variants(table), style);
  text += print_grid(LineMaker(table).make(), study.variants.size(), style);
  text += hanging("", legend_of(table), style.width);
  for (const auto& note : notes_on(table)) {
    text += hanging("- ", note, style.width);
  }
  return text;
}

} // namespace flagcost::report
