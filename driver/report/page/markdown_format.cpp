#include "report/ablation.hpp"
#include "report/differences.hpp"
#include "report/geomean.hpp"
#include "report/heading.hpp"
#include "report/notes.hpp"
#include "report/numbers.hpp"
#include "report/page/escape.hpp"
#include "report/page/summary.hpp"
#include "report/page/wording.hpp"
#include "report/page_formats.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace flagcost::report {
namespace page {
namespace {

std::string pipe_line(const Strings& cells) {
  return "| " + join(cells, " | ") + " |\n";
}

// Bold where the interval excludes 1.
std::string markdown_ratio(const Slowdown& slowdown) {
  return fmt::format("{0}{1}{0}", differs(slowdown) ? "**" : "", ratio_text(slowdown));
}

std::string markdown_slowdown(const Slowdown& slowdown) {
  const std::string reach = split_at_error(format_slowdown(slowdown)).second;
  const bool plain = reach.empty() || slowdown.verdict == stats::Verdict::identical;
  return fmt::format("{}{}{}", markdown_ratio(slowdown), plain ? "" : " " + reach,
                     verdict_mark(slowdown));
}

Strings answer_cells(const Answer& answer) {
  const auto with = [](const std::string& text, const std::string& aside) {
    return aside.empty() ? text : fmt::format("{} ({})", text, markdown_text(aside));
  };
  const auto& overall = answer.overall;
  return {
      with(markdown_text(answer.title), answer.against.empty() ? "" : "against " + answer.against),
      with(overall ? markdown_ratio(*overall).append(verdict_mark(*overall)) : answer.instead,
           answer.gaps),
      overall ? interval_text(*overall) : "",
      answer.worst ? with(markdown_slowdown(*answer.worst), answer.worst_row) : "",
      with(markdown_text(answer.audit), answer.audit_place)};
}

std::string markdown_summary(const Table& table) {
  const std::vector<Answer> answers = answers_of(table);
  std::string text = "| Variant | Overall | 95% interval | Worst row | Audit |\n"
                     "|:--|--:|--:|:--|:--|\n";
  for (const Group& group : groups_of(table)) {
    if (!group.name.empty()) {
      text += pipe_line({"<b>" + markdown_text(group.name) + "</b>", "", "", "", ""});
    }
    for (std::size_t column = group.first; column < group.end; ++column) {
      text += pipe_line(answer_cells(answers[column]));
    }
  }
  return fmt::format("### {}\n\n{}\n{}\n\n", markdown_text(summary_title(table)), text,
                     markdown_text(geomean_note(table)));
}

std::string markdown_ablation(const Table& table) {
  const auto ablation = ablation_of(table);
  if (!ablation) {
    return "";
  }
  const auto text_of = [](const std::optional<Slowdown>& slowdown) {
    return slowdown ? markdown_slowdown(*slowdown) : "–";
  };
  std::string text = "### Which flag costs\n\n| Part | Alone | Added last |\n|:--|--:|--:|\n";
  for (const auto& part : ablation->parts) {
    text += pipe_line({markdown_text(part.name), text_of(part.alone), text_of(part.added_last)});
  }
  return text + '\n' + markdown_text(join(describe(*ablation), " ")) + "\n\n";
}

std::string markdown_cell(const Cell& cell, bool is_baseline) {
  if (cell.status != Status::ok) {
    return fmt::format("_{}_", name_of(cell.status));
  }
  std::string value = format_value(cell.value, cell.standard_error);
  if (!cell.samples.empty()) {
    value += fmt::format(" (N={})", cell.samples.size());
  }
  if (is_baseline) {
    return value;
  }
  return (cell.slowdown ? markdown_slowdown(*cell.slowdown) : "_no baseline_") + "<br>" + value;
}

std::string markdown_rows(const Table& table, const Group& group) {
  const auto line = [&](const std::string& label, const auto& cell_for) {
    Strings cells{label};
    for (std::size_t column = group.first; column < group.end; ++column) {
      cells.emplace_back(cell_for(column));
    }
    return cells;
  };
  std::string text =
      fmt::format("### {}\n\n", group.name.empty() ? "Rows" : markdown_text(group.name));
  text += pipe_line(
      line("Row", [&](std::size_t column) { return markdown_text(table.columns[column].title); }));
  text += pipe_line(line(":--", [](std::size_t) { return "--:"; }));
  for (const auto& section : table.sections) {
    for (const auto& row : section.rows) {
      const std::string label = markdown_text(row_name(section, row)) + "<br>" +
                                markdown_text(unit_and_direction(row.metric));
      text += pipe_line(line(label, [&](std::size_t column) {
        return markdown_cell(row.cells[column], table.baseline_of(column) == column);
      }));
    }
    if (section.rows.empty()) {
      text += pipe_line(line(markdown_text(section.workload.name), [&](std::size_t column) {
        return markdown_text(format_outcome(section.builds[column].record));
      }));
      continue;
    }
    const Strings audits =
        line(markdown_text(section.workload.name) + ": _audit_", [&](std::size_t column) {
          return table.is_imported(column) ? "" // the summary has said so
                                           : markdown_text(format_audit(table, section, column));
        });
    if (!std::all_of(audits.begin() + 1, audits.end(), std::mem_fn(&std::string::empty))) {
      text += pipe_line(audits);
    }
  }
  return text + '\n';
}

std::string markdown_list(const Labelled& lines) {
  std::string text;
  for (const auto& [label, value] : lines) {
    text += fmt::format("- {}: {}\n", markdown_text(label), markdown_text(value));
  }
  return text + '\n';
}

std::string markdown_differences(const Table& table) {
  std::string text;
  for (const auto& [name, within_machine, sides] : disagreements_of(table)) {
    for (const auto& side : sides) {
      text += pipe_line({&side == sides.data() ? markdown_text(name) : "",
                         markdown_text(side.value), markdown_text(join(side.places, ", "))});
    }
  }
  return text.empty() ? "" : "| What differs | Value | Where |\n|:--|:--|:--|\n" + text + '\n';
}

std::string markdown_background(const Table& table) {
  std::string text = "<details>\n<summary>System, flags and commands</summary>\n\n";
  text += "#### System\n\n" + markdown_list(describe_system(table)) + markdown_differences(table);
  if (const Labelled variants = describe_variants(table); !variants.empty()) {
    text += "#### Variants\n\n" + markdown_list(variants);
  }
  if (const Strings commands = commands_for(table); !commands.empty()) {
    text += "#### To reproduce\n\n" + markdown_block(join(commands, "\n")) + '\n';
  }
  return text + "</details>\n";
}

} // namespace
} // namespace page

std::string to_markdown(const Table& table) {
  std::string text = fmt::format("## {}\n\n", page::markdown_text(title_of(table)));
  for (const auto& warning : table.warnings) {
    text += fmt::format("> **Warning:** {}\n\n", page::markdown_text(warning));
  }
  text += table.count_rows() > 0 ? page::markdown_summary(table) : "";
  text += page::markdown_ablation(table);
  for (const Group& group : groups_of(table)) {
    text += page::markdown_rows(table, group);
  }
  text += page::cell_legend(table) + " Bold intervals exclude 1.\n\n";
  for (const auto& note : notes_on(table)) {
    text += fmt::format("- {}\n", page::markdown_text(note));
  }
  return text + '\n' + page::markdown_background(table);
}

} // namespace flagcost::report
