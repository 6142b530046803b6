#include "report/ablation.hpp"
#include "report/differences.hpp"
#include "report/formats.hpp"
#include "report/geomean.hpp"
#include "report/heading.hpp"
#include "report/notes.hpp"
#include "report/numbers.hpp"
#include "report/text_grid.hpp"
#include "support/quantity.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace flagcost::report {
namespace {

using grid::Entry;
using grid::Line;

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
      if (!section.rows.empty()) {
        add_section(section);
      }
    }
    if (!_lines.empty()) {
      add_geomean();
    }
    add_unmeasured();
    return std::move(_lines);
  }

private:
  Line& add_line(Entry label, const auto& entry_for) {
    Line& line = _lines.emplace_back(Line{std::move(label)});
    for (std::size_t column = 0; column < _variants.size(); ++column) {
      line.entries.push_back(entry_for(column));
    }
    return line;
  }

  void add_detail(const std::string& label, const auto& entry_for) {
    add_line({"  " + label, Colour::dim}, entry_for).optional = true;
  }

  void add_heading(const std::string& name) {
    add_line({printable(name), Colour::bold}, [&](std::size_t column) {
      return Entry{printable(_table.columns[column].title), Colour::bold};
    });
  }

  void add_counts(const Row& row) {
    add_detail("N", [&](std::size_t column) {
      const std::size_t count = row.cells[column].samples.size();
      return Entry{count == 0 ? "" : std::to_string(count), Colour::dim};
    });
  }

  void add_row(const Row& row) {
    add_line({"  " + printable(row.metric.name)}, [&](std::size_t column) {
      const Cell& cell = row.cells[column];
      return cell.status == Status::ok ? Entry{format_value(cell.value, cell.standard_error)}
                                       : Entry{std::string(name_of(cell.status)), Colour::yellow};
    });
    const std::string unit = fmt::format("  {} {}", row.metric.better == Better::higher ? "↑" : "↓",
                                         printable(row.metric.unit));
    add_line({unit, Colour::dim}, [&](std::size_t column) {
      const Cell& cell = row.cells[column];
      if (cell.status != Status::ok || _variants[column].is_baseline()) {
        return Entry{};
      }
      return cell.slowdown ? entry_of(*cell.slowdown) : Entry{"no baseline", Colour::yellow};
    });
  }

  void add_section(const Section& section) {
    add_heading(section.workload.name);
    const auto count_of = [](const Cell& cell) { return cell.samples.size(); };
    const bool one_count = std::ranges::all_of(section.rows, [&](const Row& row) {
      return std::ranges::equal(row.cells, section.rows.front().cells, {}, count_of, count_of);
    });
    for (const auto& row : section.rows) {
      add_row(row);
      if (!one_count || &row == &section.rows.back()) {
        add_counts(row);
      }
    }
    add_detail("method", [&](std::size_t column) {
      const MethodId method = section.rows.front().cells[column].method;
      return Entry{method == MethodId::automatic ? "" : std::string(name_of(method)), Colour::dim};
    });
    add_detail("audit", [&](std::size_t column) {
      const auto& audit = section.builds[column].audit;
      return Entry{printable(format_audit(_table, section, column)),
                   audit && is_doubtful(*audit) ? Colour::yellow : Colour::dim};
    });
    add_detail("code size", [&](std::size_t column) {
      const BuildSummary& build = section.builds[column];
      if (!build.code_growth) {
        return Entry{};
      }
      return Entry{_variants[column].is_baseline()
                       ? format_size(static_cast<double>(build.record.code_bytes) / 1024)
                       : fmt::format("{:+.1f}%", (*build.code_growth - 1) * 100),
                   Colour::dim};
    });
    _lines.emplace_back();
  }

  void add_geomean() {
    add_line({"geometric mean", Colour::bold}, [&](std::size_t column) {
      const auto& geomean = _table.geomeans[column];
      if (!geomean) {
        return Entry{"-"};
      }
      return _variants[column].is_baseline() ? Entry{"1"} : entry_of(*geomean);
    });
    add_detail("audit", [&](std::size_t column) {
      const bool partial = geomean_rests_on(
          _table, column, [](AuditVerdict verdict) { return verdict == AuditVerdict::partial; });
      return Entry{partial ? "partial" : "", Colour::yellow};
    });
  }

  void add_unmeasured() {
    bool first = true;
    for (const auto& section : _table.sections) {
      if (!section.rows.empty()) {
        continue;
      }
      if (std::exchange(first, false)) {
        _lines.resize(_lines.empty() ? 0 : _lines.size() + 1);
        add_heading("built and audited only");
      }
      add_line({"  " + printable(section.workload.name)}, [&](std::size_t column) {
        const BuildSummary& build = section.builds[column];
        const bool doubtful =
            build.record.status != Status::ok || (build.audit && is_doubtful(*build.audit));
        return Entry{printable(format_outcome(build.record)),
                     doubtful ? Colour::yellow : Colour::none};
      });
    }
  }

  const Table& _table;
  const std::vector<Variant>& _variants;
  std::vector<Line> _lines;
};

std::string print_ablation(const Ablation& ablation, const TerminalStyle& style) {
  const auto entry = [](const std::optional<Slowdown>& slowdown) {
    return slowdown ? entry_of(*slowdown) : Entry{"-"};
  };
  std::vector<Line> lines{{{"parts of " + printable(ablation.set), Colour::bold},
                           {{"alone", Colour::bold}, {"added last", Colour::bold}}}};
  for (const auto& part : ablation.parts) {
    lines.push_back({{"  " + printable(part.name)}, {entry(part.alone), entry(part.added_last)}});
  }
  return grid::print(lines, {{.end = 2}}, style) +
         hanging("", join(describe(ablation), " "), style.width) + '\n';
}

std::string print_differences(const Table& table, const TerminalStyle& style) {
  std::string text;
  for (const auto& [name, within_machine, sides] : disagreements_of(table)) {
    text += style.paint(fmt::format("{} {}", within_machine ? '*' : ' ', printable(name)),
                        within_machine ? Colour::yellow : Colour::none) +
            '\n';
    for (const auto& side : sides) {
      text +=
          hanging("    ", fmt::format("{} → {}", join(side.places, ", "), side.value), style.width);
    }
  }
  return text.empty() ? ""
                      : style.paint("What differs", Colour::bold) +
                            " (* between columns that are compared)\n" + text + '\n';
}

std::string print_labelled(const Labelled& lines, const TerminalStyle& style) {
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
  std::string text = style.paint(printable(title_of(table)), Colour::bold) + "\n\n";
  text += print_labelled(describe_system(table), style);
  text += print_differences(table, style);
  text += print_labelled(describe_variants(table), style);
  for (const auto& warning : table.warnings) {
    const std::string lines = hanging("Warning: ", warning, style.width);
    text += style.paint(lines.substr(0, lines.size() - 1), Colour::yellow) + "\n\n";
  }
  text += grid::print(LineMaker(table).make(), groups_of(table), style);
  if (const auto ablation = ablation_of(table)) {
    text += print_ablation(*ablation, style);
  }
  text += table.count_rows() > 0 ? hanging("", legend_of(table), style.width) : "";
  for (const auto& note : notes_on(table)) {
    text += hanging("- ", note, style.width);
  }
  return text;
}

} // namespace flagcost::report
