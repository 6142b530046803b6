#include "report/formats/markdown.hpp"

#include "report/ablation.hpp"
#include "report/background.hpp"
#include "report/core.hpp"
#include "report/formats/escape.hpp"
#include "report/formats/formats.hpp"
#include "report/reproduce.hpp"
#include "report/summary.hpp"
#include "report/wording.hpp"
#include "support/pattern.hpp"
#include "support/quantity.hpp"

#include <llvm/ADT/StringExtras.h>

// Markdown in GitHub's dialect.
namespace flagcost::report {
namespace {

std::string markdown_word(std::string_view word) {
  // GitHub makes links, mentions, references, formulas and emoji of these even after a backslash.
  static const Pattern active(R"([@$]|://|www\.|#\d)");
  const bool emoji =
      std::ranges::count(word, ':') > 1 && !contains(word, "::") && !llvm::isDigit(word[0]);
  if (emoji || active.find(word, 0)) {
    return fmt::format("`{}`", word);
  }
  std::string result;
  for (std::size_t at = 0; at < word.size(); ++at) {
    const bool inside = at > 0 && at + 1 < word.size() && llvm::isAlnum(word[at - 1]) &&
                        llvm::isAlnum(word[at + 1]);
    if (contains("\\*[]~#&", word.substr(at, 1)) || (word[at] == '_' && !inside)) {
      result += '\\';
    }
    result += word[at];
  }
  return result;
}

std::string shell_block(std::string_view text) {
  std::string fence = "```";
  while (contains(text, fence)) {
    fence += fence;
  }
  return fmt::format("{0}sh\n{1}\n{0}\n", fence, escape(text, "\n\t", {"\n", "\t"}));
}

// The ratio is bold if it differs from 1 beyond chance.
std::string markdown_ratio(const Slowdown& slowdown) {
  return fmt::format("{0}{1}{0}", stands_out(slowdown) ? "**" : "", format_ratio(slowdown));
}

std::string markdown_slowdown(const std::optional<Slowdown>& slowdown) {
  if (!slowdown) {
    return "–";
  }
  const std::string margin = split_at_margin(format_slowdown(*slowdown)).second;
  const bool bare = margin.empty() || slowdown->verdict == stats::Verdict::identical;
  return markdown_ratio(*slowdown) + (bare ? "" : " " + margin) + verdict_mark(*slowdown);
}

std::string markdown_bullets(const Strings& items) {
  std::string text;
  for (const auto& item : items) {
    text += fmt::format("- {}\n", markdown_text(item));
  }
  return text.empty() ? text : text + '\n';
}

std::string markdown_gate(const Gate& gate) {
  return fmt::format("**{}**\n\n{}", gate_verdict(gate), markdown_bullets(gate_details(gate)));
}

std::string markdown_summary(const Table& table) {
  const auto with = [](const std::string& text, const std::string& aside) {
    return aside.empty() ? text : fmt::format("{} ({})", text, markdown_text(aside));
  };
  const std::vector<ColumnSummary> summaries = summarise(table);
  std::string text = "| Variant | Overall | Overhead (95% interval) | Worst row | Audit |\n"
                     "|:--|--:|--:|:--|:--|\n";
  for (const auto& [machine, first, end] : table.groups()) {
    if (!machine.empty()) {
      text += table_line({"<b>" + markdown_text(machine) + "</b>", "", "", "", ""});
    }
    for (const auto& line : std::span(summaries).subspan(first, end - first)) {
      const std::string overall = line.overall
                                      ? markdown_ratio(*line.overall) + verdict_mark(*line.overall)
                                      : line.overall_text;
      text += table_line({with(markdown_text(line.title), line.against), with(overall, line.gaps),
                          line.overall ? format_overhead(*line.overall) : "",
                          line.worst ? with(markdown_slowdown(line.worst), line.worst_row) : "",
                          with(markdown_text(line.audit), line.unproven)});
    }
  }
  return fmt::format("### {}\n\n{}\n{}\n\n", markdown_text(summary_title(table)), text,
                     markdown_text(core_line(table) + " " + geomean_note(table)));
}

// A table of one row needs no mean and no worst row, and has a line for each variant instead.
std::string markdown_only_row(const Table& table) {
  const Section& section = table.sections.front();
  const Row& row = section.rows.front();
  const auto shown = shown_state(table);
  std::string text =
      table_line({"Variant", "Overhead (95% interval)",
                  markdown_text(row.metric.name + " (" + unit_and_direction(row.metric) + ")"),
                  "Runs", "Audit"}) +
      "|:--|--:|--:|--:|:--|\n";
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    const Cell& cell = row.cells[column];
    Strings overhead{cell.is_compared() ? "identical" : "_" + why_not_compared(cell) + "_"};
    if (cell.is_compared() && cell.slowdown->verdict != stats::Verdict::identical) {
      overhead = {fmt::format("{0}{1}{0}{2}", stands_out(*cell.slowdown) ? "**" : "",
                              format_overhead(*cell.slowdown), verdict_mark(*cell.slowdown)),
                  core_remark(cell, shown)};
    }
    text += table_line(
        {markdown_text(table.columns[column].title),
         table.is_baseline(column) && cell.has_value() ? "" : join(distinct(overhead), "<br>"),
         cell.has_value() ? format_value(cell.value, cell.standard_error) : "",
         cell.samples.empty() ? "" : std::to_string(cell.samples.size()),
         table.is_imported(column) ? not_audited : format_audit(section.builds[column].record)});
  }
  return fmt::format(
      "{}\n{}A value's ± is its standard error. Bold intervals exclude zero, = means the same "
      "within {:g}%, and ? unresolved.\n\n",
      text, shown ? markdown_text(core_line(table)) + " " : "",
      table.study.settings.precision * 100);
}

std::string markdown_explanation(const Explanation& explanation) {
  constexpr std::size_t most_functions = 8;
  std::string text = fmt::format(
      "### Where the time went: {}\n\n{}\n\n| Share | Where | Source |\n|--:|:--|:--|\n",
      markdown_text(explanation.workload + " under " + explanation.variant),
      markdown_text(explanation.summary));
  const auto share = [&](double part) { return explanation.sampled ? format_share(part) : ""; };
  Strings notes;
  for (const auto& function : std::views::take(explanation.functions, most_functions)) {
    text += table_line({share(function.share), "<b>" + markdown_text(function.name) + "</b>", ""});
    for (const auto& site : function.sites) {
      const std::string place = fmt::format("{}:{}", site.file, site.line);
      text += table_line({share(site.share),
                          markdown_text(fmt::format("↳ {} at {}", name_of(site.kind), place)),
                          markdown_text(site.text)});
      append_new(notes, {site.advice.empty() ? "" : place + ": " + site.advice});
    }
    if (explanation.sampled && !function.sites.empty()) {
      text += table_line({share(function.unattributed()), "↳ on no line", ""});
    }
  }
  append(notes, explanation.notes);
  return text + '\n' + markdown_bullets(distinct(notes));
}

// Names the source if there is only one, since that is what a reader looks for first.
std::string markdown_heading(const Table& table) {
  if (table.sections.size() != 1) {
    return fmt::format("## {}\n\n", markdown_text(title_of(table)));
  }
  const Workload& workload = table.sections.front().workload;
  const std::string& source = workload.provenance.source;
  const std::string subject =
      contains(source, workload.name) ? source : join(distinct({workload.name, source}), ", ");
  return fmt::format("## What the flags cost: {}\n\n{}\n\n", markdown_text(subject),
                     markdown_text(title_of(table)));
}

std::string markdown_ablation(const Ablation& ablation) {
  std::string text = "### Which flag costs\n\n| Part | Alone | Added last |\n|:--|--:|--:|\n";
  for (const auto& part : ablation.parts) {
    text += table_line({markdown_text(part.name), markdown_slowdown(part.alone),
                        markdown_slowdown(part.added_last)});
  }
  return text + '\n' + markdown_text(describe(ablation)) + "\n\n";
}

std::string markdown_tuning(const TuningText& described) {
  std::string text = "### Winning the cost back\n\n";
  for (const auto& [title, group] : described.groups) {
    text += table_line({markdown_text(title), "slowdown", ""}) + "|:--|--:|:--|\n";
    for (const auto& [label, slowdown, remark] : group) {
      text +=
          table_line({markdown_text(label), markdown_slowdown(slowdown), markdown_text(remark)});
    }
    text += '\n';
  }
  return text + markdown_text(described.conclusion) + "\n\n";
}

std::string markdown_cell(const Cell& cell, bool is_baseline, std::optional<CoreState> shown) {
  std::string above =
      cell.is_compared() ? markdown_slowdown(cell.slowdown) : "_" + why_not_compared(cell) + "_";
  if (!cell.has_value()) {
    return above;
  }
  const std::string remark = core_remark(cell, shown);
  return (is_baseline ? "" : above + "<br>") + format_value(cell.value, cell.standard_error) +
         (cell.samples.empty() ? "" : fmt::format(" (N={})", cell.samples.size())) +
         (remark.empty() ? "" : "<br>" + remark);
}

std::string markdown_rows(const Table& table, const ColumnGroup& group) {
  std::string text =
      fmt::format("### {}\n\n", group.machine.empty() ? "Rows" : markdown_text(group.machine));
  const auto shown = shown_state(table);
  // A line whose cells are all empty is left out.
  const auto add_line = [&](const std::string& label, const auto& cell_for) {
    Strings cells{label};
    bool has_text = false;
    for (std::size_t column = group.first; column < group.end; ++column) {
      has_text |= !cells.emplace_back(cell_for(column)).empty();
    }
    text += has_text ? table_line(cells) : "";
  };
  add_line("Row", [&](std::size_t column) { return markdown_text(table.columns[column].title); });
  add_line(":--", [](std::size_t) { return "--:"; });
  for (const auto& section : table.sections) {
    for (const auto& row : section.rows) {
      add_line(markdown_text(row_name(section, row)) + "<br>" +
                   markdown_text(unit_and_direction(row.metric)),
               [&](std::size_t column) {
                 return markdown_cell(row.cells[column], table.is_baseline(column), shown);
               });
    }
    const bool measured = !section.rows.empty();
    add_line(markdown_text(section.workload.name) + (measured ? ": _audit_" : ""),
             [&](std::size_t column) {
               return measured ? format_audit(section.builds[column].record)
                               : format_outcome_and_size(table, section, column);
             });
  }
  return text + '\n';
}

std::string markdown_list(const LabelledLines& lines) {
  std::string text;
  for (const auto& [label, value] : lines) {
    text += fmt::format("- {}: {}\n", markdown_text(label), markdown_text(value));
  }
  return text + '\n';
}

std::string markdown_differences(const Table& table) {
  std::string text;
  for (auto& difference : differences_of(table)) {
    for (const auto& [value, places] : difference.places) {
      text += table_line({markdown_text(std::exchange(difference.name, "")), markdown_text(value),
                          markdown_text(join(places, ", "))});
    }
  }
  return text.empty() ? "" : "| What differs | Value | Where |\n|:--|:--|:--|\n" + text + '\n';
}

std::string markdown_background(const Table& table) {
  std::string text = "<details>\n<summary>System, flags and commands</summary>\n\n";
  text += "#### System\n\n" + markdown_list(describe_system(table)) + markdown_differences(table);
  if (const LabelledLines variants = describe_variants(table); !variants.empty()) {
    text += "#### Variants\n\n" + markdown_list(variants);
  }
  if (const Strings commands = commands_for(table); !commands.empty()) {
    text += "#### To reproduce\n\n" + shell_block(join(commands, "\n")) + '\n';
    const std::string needed = needed_files(table);
    text += needed.empty() ? "" : markdown_text(needed) + "\n\n";
  }
  return text + "</details>\n";
}

} // namespace

std::string markdown_text(std::string_view text) {
  static const Pattern starts_list_or_rule(R"(^([-+]|\d+[.)]( |$)))");
  // These characters end a word, so they are never inside a code span, where dialects disagree.
  std::string line = escape(trim(visible_line(without_local_paths(text))), " |`<>",
                            {" ", "\\|", "\\`", "&lt;", "&gt;"}, markdown_word);
  return starts_list_or_rule.find(line, 0) ? line.insert(line.find_first_not_of("0123456789"), "\\")
                                           : line;
}

std::string table_line(const Strings& cells) {
  return "| " + join(cells, " | ") + " |\n";
}

std::string to_markdown(const Table& table) {
  std::string text = table.gate ? markdown_gate(*table.gate) : "";
  text += markdown_heading(table);
  for (const auto& warning : table.warnings) {
    text += fmt::format("> **Warning:** {}\n\n", markdown_text(warning));
  }
  const bool has_one_row = table.sections.size() == 1 && table.count_rows() == 1 &&
                           std::ranges::count_if(table.study.variants, &Variant::is_baseline) == 1;
  if (table.count_rows() > 0) {
    text += has_one_row ? markdown_only_row(table) : markdown_summary(table);
  }
  if (const auto ablation = ablation_of(table)) {
    text += markdown_ablation(*ablation);
  }
  if (const auto tuning = tuning_of(table)) {
    text += markdown_tuning(describe(*tuning, table));
  }
  if (!has_one_row) {
    for (const ColumnGroup& group : table.groups()) {
      text += markdown_rows(table, group);
    }
    text += cell_legend(table) + " Bold intervals exclude 1.\n\n";
  }
  text += markdown_bullets(notes_on(table));
  for (const auto& explanation : table.explanations) {
    text += markdown_explanation(explanation);
  }
  return text + markdown_background(table);
}

} // namespace flagcost::report
