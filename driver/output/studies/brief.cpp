#include "base/support/shell_words.hpp"
#include "output/studies/background.hpp"
#include "output/studies/conclusion.hpp"
#include "output/studies/formats.hpp"
#include "output/studies/mail.hpp"
#include "output/studies/reproduce.hpp"

// The report for a mail or a commit message.
namespace flagcost::output {
namespace {

// How much of each list a brief gives. It always counts what it leaves out.
struct Brevity {
  Extent conclusion;
  std::size_t flags = SIZE_MAX; // a variant that has more gets only their number
  std::size_t notes = SIZE_MAX;
};

// The first of these that fits is taken, or else the last. Notes are the last to go, and warnings
// never do.
constexpr std::array<Brevity, 9> brevities{{{{3, 8}},
                                            {{2, 8}},
                                            {{2, 8}, 6},
                                            {{1, 8}, 6},
                                            {{1, 8, true}, 6},
                                            {{1, 8, true}, 2},
                                            {{1, 5, true}, 2},
                                            {{1, 4, true}, 2, 4},
                                            {{1, 3, true}, 2, 4}}};

std::string some_flags(const Strings& flags, std::size_t most) {
  return flags.size() > most ? counted(flags.size(), "flag") : quote_words(flags);
}

// Gives a baseline's flags, and of another column's those that its baseline lacks.
std::string flags_of(const Table& table, std::size_t column, std::size_t most) {
  const Variant& variant = table.study.variants[column];
  if (variant.is_prebuilt() || table.is_imported(column)) {
    return variant.name + " was built elsewhere";
  }
  const Strings common = table.study.variants[table.baseline_of(column)].flags.all();
  Strings flags = variant.flags.all();
  const bool adds = !variant.is_baseline() && without(common, flags).empty();
  flags = adds ? without(flags, common) : flags;
  std::string text = fmt::format("{} {} {}", variant.name, adds ? "adds" : "has",
                                 flags.empty() ? "no flags" : some_flags(flags, most));
  if (const std::string rust = format_rust_flags(table, column); !rust.empty()) {
    text = (flags.empty() ? variant.name + (adds ? " adds" : " has") : text + ", and") +
           " for rustc " + rust;
  }
  Strings own;
  for (const auto& subtable : table.subtables) {
    append_new(own, subtable.builds[column].record.own_hardening);
  }
  if (variant.is_baseline() && (flags.empty() || !own.empty())) {
    text = (flags.empty() ? variant.name + " has" : text + " and") + " the project's own" +
           (own.empty() ? " flags" : " " + some_flags(own, most));
  }
  for (const auto& [lead, items] : {std::pair{", without ", variant.names_left_out()},
                                    {", run with ", variant.settings},
                                    {", with rebuilt ", variant.rebuild}}) {
    text += items.empty() ? "" : lead + join(items, " and ");
  }
  return text;
}

std::string describe_flags(const Table& table, const Conclusion& conclusion, std::size_t most) {
  Strings items;
  for (const std::size_t column : conclusion.columns) {
    append_new(items,
               {flags_of(table, table.baseline_of(column), most), flags_of(table, column, most)});
  }
  return items.empty() ? "" : "Flags: " + join(items, "; ") + ".";
}

// A command from the command line says what was measured. A recipe has a name for that.
std::string describe_run(const Table& table) {
  constexpr std::size_t longest = 60;
  const std::string script(
      table.subtables.size() == 1 ? trim(table.subtables.front().workload.run.script) : "");
  const bool is_given =
      !table.result_sets.empty() && contains(table.result_sets.front().command_line, script);
  return is_given && script.size() <= longest ? "Run: " + script : "";
}

std::string as_sentence(const std::string& note) {
  const std::string text = without_advice(note);
  return text.ends_with('.') ? text : text + '.';
}

std::string describe_notes(const Strings& notes, std::size_t most) {
  Strings sentences = transformed(notes | std::views::take(most), as_sentence);
  if (notes.size() > most) {
    sentences.push_back(fmt::format("The full report has {} more.", notes.size() - most));
  }
  return notes.empty() ? "" : "Notes: " + join(sentences, " ");
}

std::string brief_of(const Table& table, const Strings& notes, const Brevity& brevity) {
  const Conclusion conclusion = conclude(table, brevity.conclusion);
  std::string text = mail_paragraph(title_of(table)) + '\n';
  const auto add_list = [&](const std::string& lead, const Strings& items) {
    text += mail_paragraph(lead);
    for (const std::string& item : items) {
      text += mail_paragraph(item, "- ");
    }
  };
  if (table.gate) {
    add_list(gate_verdict(*table.gate), gate_details(*table.gate, brevity.conclusion.rows));
  }
  add_list(conclusion.lead, conclusion.variants);
  text += mail_paragraph(join(transformed(conclusion.remarks, without_advice), " "));
  const Strings warnings = transformed(warnings_on(table), as_sentence);
  text += mail_paragraph(warnings.empty() ? "" : "Warning: " + join(warnings, " "));
  return text + '\n' + mail_paragraph(describe_run(table)) +
         mail_paragraph(describe_flags(table, conclusion, brevity.flags)) +
         mail_paragraph(describe_setup(table)) +
         mail_paragraph(describe_notes(notes, brevity.notes));
}

} // namespace

std::string to_brief(const Table& table) {
  const Strings notes = short_notes_on(table);
  std::string text;
  for (const Brevity& brevity : brevities) {
    text = brief_of(table, notes, brevity);
    if (lines(text).size() <= most_mail_lines) {
      break;
    }
  }
  return text;
}

} // namespace flagcost::output
