#include "report/ablation.hpp"
#include "report/background.hpp"
#include "report/formats/formats.hpp"
#include "report/wording.hpp"
#include "support/quantity.hpp"

#include "report/core.hpp"
#include <numeric>

// The table for a terminal.
namespace flagcost::report {
namespace {

// Its text must already be printable.
struct GridCell {
  std::string text;
  Colour colour = Colour::none;
  char mark = ' '; // stands after the text, in the gap between columns
};

struct GridLine {
  GridCell label;
  std::vector<GridCell> cells; // one per column, or none for a blank line
  bool optional = false;       // the line is left out of a panel in which all its cells are empty
};

// A longer label gets lines of its own.
constexpr std::size_t widest_label = 32;

// Sets lines in columns. Those that do not fit side by side go on in further panels below, and the
// columns of one machine stay together if they can.
class Grid {
public:
  Grid(const std::vector<GridLine>& lines, const std::vector<ColumnGroup>& groups,
       const TerminalStyle& style)
      : _lines(lines), _groups(groups), _style(style), _widths(groups.back().end) {
    for (const auto& line : lines) {
      const std::size_t width = display_width(line.label.text);
      _label_width = std::max(_label_width, width > widest_label ? 0 : width);
      for (std::size_t column = 0; column < line.cells.size(); ++column) {
        _widths[column] = std::max(_widths[column], display_width(line.cells[column].text) + 2);
      }
    }
    for (const ColumnGroup& group : groups) {
      const std::size_t needed =
          std::min(display_width(printable(group.machine)) + 3, widest_label);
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
      text += machine_headings(first, end);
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
    const ColumnGroup& last = *std::ranges::upper_bound(_groups, end - 1, {}, &ColumnGroup::end);
    return end < last.end && last.first > first ? last.first : end;
  }

  std::string machine_headings(std::size_t first, std::size_t end) const {
    if (_groups.front().machine.empty()) {
      return "";
    }
    std::string text(_label_width, ' ');
    for (const ColumnGroup& group : _groups) {
      if (group.first < end && group.end > first) {
        const std::size_t room = width_of(std::max(group.first, first), std::min(group.end, end));
        const std::string name = printable(group.machine);
        text += "  " + _style.paint(name, Colour::bold);
        for (std::size_t used = display_width(name) + 3; used < room; ++used) {
          text += used == display_width(name) + 3 ? " " : "─";
        }
        text += ' ';
      }
    }
    return ended_line(text);
  }

  std::string print_line(const GridLine& line, std::size_t first, std::size_t end) const {
    if (line.cells.empty()) {
      return "\n";
    }
    const auto cells = std::span(line.cells).subspan(first, end - first);
    if (line.optional && std::ranges::all_of(cells, &std::string::empty, &GridCell::text)) {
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
    for (std::size_t column = first; const GridCell& cell : cells) {
      text.append(_widths[column++] - 1 - display_width(cell.text), ' ');
      text += _style.paint(cell.text, cell.colour) + cell.mark;
    }
    return above + ended_line(text);
  }

  const std::vector<GridLine>& _lines;
  std::vector<ColumnGroup> _groups;
  const TerminalStyle& _style;
  std::size_t _label_width = 0;
  std::vector<std::size_t> _widths;
};

GridCell slowdown_cell(const std::optional<Slowdown>& slowdown) {
  if (!slowdown || slowdown->verdict == stats::Verdict::identical) {
    return {slowdown ? "identical" : "-"};
  }
  if (stands_out(*slowdown)) {
    return {format_slowdown(*slowdown),
            slowdown->verdict == stats::Verdict::slower ? Colour::red : Colour::green};
  }
  return {format_slowdown(*slowdown), Colour::none, verdict_mark(*slowdown).back()};
}

// Turns the table into lines for the grid.
struct LineMaker {
  const Table& table;
  std::vector<GridLine> lines;
  std::optional<CoreState> shown = shown_state(table);

  GridLine& add_line(GridCell label, const auto& cell_for) {
    return lines.emplace_back(GridLine{std::move(label), table.per_column(cell_for)});
  }

  void add_detail(const std::string& label, const auto& cell_for) {
    add_line({"  " + label, Colour::dim}, cell_for).optional = true;
  }

  void add_heading(const std::string& name) {
    add_line({printable(name), Colour::bold}, [&](std::size_t column) {
      return GridCell{printable(table.columns[column].title), Colour::bold};
    });
  }

  void add_core_details(const Row& row, CoreState state) {
    add_detail("core was", [&](std::size_t column) {
      return GridCell{unlike_state(row.cells[column], state), Colour::yellow};
    });
    add_detail(fmt::format("{} core", name_of(other_than(state))), [&](std::size_t column) {
      const auto beside = slowdown_beside(row.cells[column], state);
      return GridCell{beside ? format_slowdown(*beside) : "", Colour::dim};
    });
  }

  void add_row(const Row& row, bool with_counts) {
    add_line({"  " + printable(row.metric.name)}, [&](std::size_t column) {
      const Cell& cell = row.cells[column];
      return cell.has_value() ? GridCell{format_value(cell.value, cell.standard_error)}
                              : GridCell{why_not_compared(cell), Colour::yellow};
    });
    const std::string arrow = row.metric.better == Better::higher ? "  ↑ " : "  ↓ ";
    add_line({arrow + printable(row.metric.unit), Colour::dim}, [&](std::size_t column) {
      const Cell& cell = row.cells[column];
      if (!cell.has_value() || table.is_baseline(column)) {
        return GridCell{};
      }
      return cell.slowdown ? slowdown_cell(cell.slowdown)
                           : GridCell{why_not_compared(cell), Colour::yellow};
    });
    if (shown) {
      add_core_details(row, *shown);
    }
    if (with_counts) {
      add_detail("N", [&](std::size_t column) {
        const std::size_t count = row.cells[column].samples.size();
        return GridCell{count == 0 ? "" : std::to_string(count), Colour::dim};
      });
    }
  }

  void add_section(const Section& section) {
    add_heading(section.workload.name);
    const auto count_of = [](const Cell& cell) { return cell.samples.size(); };
    const bool same_counts = std::ranges::all_of(section.rows, [&](const Row& row) {
      return std::ranges::equal(row.cells, section.rows.front().cells, {}, count_of, count_of);
    });
    for (const auto& row : section.rows) {
      add_row(row, !same_counts || &row == &section.rows.back());
    }
    add_detail("CPU time", [&](std::size_t column) {
      const auto& cpu = section.builds[column].cpu_slowdown;
      return cpu && table.result_sets.size() == 1 ? slowdown_cell(cpu) : GridCell{};
    });
    add_detail("method", [&](std::size_t column) {
      const Cell& cell = section.rows.front().cells[column];
      return GridCell{cell.is_plain ? "plain" : format_method(cell.method), Colour::dim};
    });
    add_detail("layouts", [&](std::size_t column) {
      const Cell& cell = section.rows.front().cells[column];
      return GridCell{cell.layouts > 1 && !cell.log_ratio.empty() ? std::to_string(cell.layouts)
                                                                  : "",
                      Colour::dim};
    });
    add_detail("audit", [&](std::size_t column) {
      const BuildSummary& build = section.builds[column];
      return GridCell{table.is_imported(column) ? not_audited : format_audit(build.record),
                      build.audit && is_unproven(*build.audit) ? Colour::yellow : Colour::dim};
    });
    add_detail("code size", [&](std::size_t column) {
      const auto growth = table.code_growth(section, column);
      if (growth && table.is_baseline(column)) {
        const auto bytes = static_cast<double>(section.builds[column].record.code_bytes);
        return GridCell{format_size(bytes / 1024), Colour::dim};
      }
      return GridCell{growth ? format_growth(*growth) : "", Colour::dim};
    });
    lines.emplace_back();
  }

  void add_geomean() {
    add_line({"geometric mean", Colour::bold}, [&](std::size_t column) {
      const auto& geomean = table.geomeans[column];
      return geomean && table.is_baseline(column) ? GridCell{"1"} : slowdown_cell(geomean);
    });
    add_detail("audit", [&](std::size_t column) {
      const bool partial = table.geomean_includes(
          column, [](AuditVerdict verdict) { return verdict == AuditVerdict::partial; });
      return GridCell{partial ? "partial" : "", Colour::yellow};
    });
  }

  void add_outcomes(const Section& section) {
    add_line({"  " + printable(section.workload.name)}, [&](std::size_t column) {
      const BuildSummary& build = section.builds[column];
      return GridCell{format_outcome_and_size(table, section, column),
                      is_bad_outcome(build) ? Colour::yellow : Colour::none};
    });
  }
};

std::string print_sections(const Table& table, const TerminalStyle& style) {
  LineMaker maker{table};
  LineMaker unmeasured{table};
  for (const auto& section : table.sections) {
    if (section.rows.empty()) {
      unmeasured.add_outcomes(section);
    } else {
      maker.add_section(section);
    }
  }
  if (!maker.lines.empty()) {
    maker.add_geomean();
    maker.lines.resize(maker.lines.size() + (unmeasured.lines.empty() ? 0 : 1));
  }
  if (!unmeasured.lines.empty()) {
    maker.add_heading("built and audited only");
    append(maker.lines, unmeasured.lines);
  }
  return Grid(maker.lines, table.groups(), style).print();
}

std::string print_ablation(const Ablation& ablation, const TerminalStyle& style) {
  std::vector<GridLine> lines{{{"parts of " + printable(ablation.set), Colour::bold},
                               {{"alone", Colour::bold}, {"added last", Colour::bold}}}};
  for (const auto& part : ablation.parts) {
    lines.push_back({{"  " + printable(part.name)},
                     {slowdown_cell(part.alone), slowdown_cell(part.added_last)}});
  }
  return Grid(lines, {{.end = 2}}, style).print() + hanging("", describe(ablation), style.width) +
         '\n';
}

std::string print_tuning(const TuningOutcome& outcome, const Table& table,
                         const TerminalStyle& style) {
  const TuningText described = describe(outcome, table);
  std::string text = "\n";
  for (const auto& [title, group] : described.groups) {
    std::vector<GridLine> lines{
        {{printable(title), Colour::bold}, {{"slowdown", Colour::bold}, {}}}};
    for (const auto& [label, slowdown, remark] : group) {
      lines.push_back(
          {{"  " + printable(label)}, {slowdown_cell(slowdown), {printable(remark), Colour::dim}}});
    }
    text += Grid(lines, {{.end = 2}}, style).print();
  }
  text += hanging("", described.conclusion, style.width);
  if (outcome.is_confirmed) {
    text += "\n" +
            hanging("", "These steps build it without flagcost; `--format sh` prints them alone.",
                    style.width) +
            "\n";
    for (const auto& line : lines(table.study.tuning.steps)) {
      text += ended_line("    " + printable(line));
    }
  }
  return text;
}

std::string print_differences(const Table& table, const TerminalStyle& style) {
  std::string text;
  for (const auto& difference : differences_of(table)) {
    const std::string name = printable(difference.name);
    text +=
        (difference.within_machine ? style.paint("* " + name, Colour::yellow) : "  " + name) + '\n';
    for (const auto& [value, places] : difference.places) {
      text += hanging("    ", join(places, ", ") + " → " + value, style.width);
    }
  }
  const std::string heading = style.paint("What differs", Colour::bold);
  return text.empty() ? "" : heading + " (* between columns that are compared)\n" + text + '\n';
}

// A label that would take more than a third of the width gets a line of its own.
std::string print_labelled(const LabelledLines& lines, const TerminalStyle& style) {
  std::size_t width = 0;
  for (const auto& [label, text] : lines) {
    const std::size_t own = display_width(printable(label)) + 2;
    width = std::max(width, own > style.width / 3 ? 2 : own);
  }
  std::string result;
  for (const auto& [label, text] : lines) {
    const bool fits = display_width(printable(label)) < width;
    result += fits ? "" : printable(label) + '\n';
    result += hanging(pad_right(fits ? printable(label) : "", width), text, style.width);
  }
  return result.empty() ? result : result + '\n';
}

std::string print_gate(const Gate& gate, const TerminalStyle& style) {
  std::string text = style.paint(trim(hanging("", gate_verdict(gate), style.width)),
                                 gate.passed() ? Colour::green : Colour::red) +
                     '\n';
  for (const auto& detail : gate_details(gate)) {
    text += hanging("- ", detail, style.width);
  }
  return text + '\n';
}

} // namespace

std::string to_text(const Table& table, const TerminalStyle& style) {
  std::string text = table.gate ? print_gate(*table.gate, style) : "";
  text += style.paint(printable(title_of(table)), Colour::bold) + "\n\n";
  text += print_labelled(describe_system(table), style);
  text += print_differences(table, style);
  text += print_labelled(describe_variants(table), style);
  for (const auto& warning : table.warnings) {
    text += style.paint(trim(hanging("Warning: ", warning, style.width)), Colour::yellow) + "\n\n";
  }
  if (const std::string line = core_line(table); !line.empty()) {
    text += hanging("", line, style.width) + '\n';
  }
  text += print_sections(table, style);
  if (const auto ablation = ablation_of(table)) {
    text += print_ablation(*ablation, style);
  }
  if (table.count_rows() > 0) {
    const std::string arrows = " ↑ means that higher is better, and ↓ lower. ";
    text += hanging("", cell_legend(table) + arrows + geomean_note(table), style.width);
  }
  for (const auto& note : notes_on(table)) {
    text += hanging("- ", note, style.width);
  }
  const auto tuning = tuning_of(table);
  return tuning ? text + print_tuning(*tuning, table, style) : text;
}

} // namespace flagcost::report
