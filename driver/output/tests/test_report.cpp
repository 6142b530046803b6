#include "output/document/local_paths.hpp"
#include "output/studies/mail.hpp"
#include "output/studies/reproduce.hpp"
#include "output/studies/sections.hpp"
#include "output/tests/findings.hpp"
#include "output/tests/test_formats.hpp"

// The report of `flagcost test`, for a terminal, in Markdown, as a page or for a mail.
namespace flagcost::output {
namespace {

GridCell workload_cell(const Table& table, const Subtable& subtable, std::size_t column) {
  const BuildRecord& record = subtable.builds[column].record;
  if (record.status != Status::ok) {
    return {std::string(name_of(record.status)),
            is_broken(table, subtable, column) ? Tone::bad : Tone::doubt};
  }
  return {record.tests.harness.empty() ? "passes"
                                       : fmt::format("{} pass", record.tests.passed.size()),
          Tone::good};
}

// A test may fail only once the parts that break the build or an earlier test are gone.
GridCell test_cell(const TestRecord& tests, const std::string& test) {
  if (find_by(tests.failures, test, &Breakage::test)) {
    return {"FAILS", Tone::bad};
  }
  if (find_by(tests.unsteady, test, &UnsteadyTest::test)) {
    return {"sometimes", Tone::doubt};
  }
  return contains(tests.passed, test) ? GridCell{"passes"} : GridCell{"not run", Tone::aside};
}

Section matrix_section(const Table& table, Medium medium) {
  const std::size_t most_tests = medium == Medium::terminal ? 20 : 200;
  Grid grid{.columns = {{"Tests"}}};
  for (const Variant& variant : table.study.variants) {
    grid.columns.push_back({variant.name});
  }
  const auto columns = std::views::iota(std::size_t{0}, table.study.variants.size());
  const auto add_row = [&](GridCell label, const auto& cell_of, GridRow::Kind kind) {
    std::vector cells{std::move(label)};
    append(cells, transformed(columns, cell_of));
    grid.add(cells, kind);
  };
  for (const Subtable& subtable : table.subtables) {
    add_row(
        {subtable.workload.name, Tone::strong},
        [&](std::size_t column) { return workload_cell(table, subtable, column); },
        GridRow::Kind::ordinary);
    Strings broken;
    for (const std::size_t column : columns) {
      append_new(broken, is_broken(table, subtable, column)
                             ? distinct(transformed(subtable.builds[column].record.tests.failures,
                                                    &Breakage::test))
                             : Strings());
    }
    for (const std::string& test : broken | std::views::take(most_tests)) {
      add_row(
          {"  " + test},
          [&](std::size_t column) { return test_cell(subtable.builds[column].record.tests, test); },
          GridRow::Kind::ordinary);
    }
    if (broken.size() > most_tests) {
      grid.add({{fmt::format("  and {} more", broken.size() - most_tests), Tone::aside}});
    }
    add_row(
        {"  audit", Tone::aside},
        [&](std::size_t column) {
          return GridCell{format_audit(subtable.builds[column].record), Tone::aside};
        },
        GridRow::Kind::detail);
  }
  return {"tests", "Results", {grid}};
}

Section unblamed_section(const Table& table, Medium /*medium*/) {
  Strings items;
  for (const Subtable& subtable : table.subtables) {
    const std::string lead = table.subtables.size() == 1 ? "" : subtable.workload.name + ": ";
    for (std::size_t column = 0; column < subtable.builds.size(); ++column) {
      const BuildRecord& record = subtable.builds[column].record;
      for (const Unblamed& one : unblamed_in(table, subtable, column)) {
        if (one.fails_sometimes || table.study.variants[column].is_baseline()) {
          items.push_back(fmt::format("{}{} {}: {}", lead, one.test, one.why, one.cause.summary()));
        }
      }
      for (const Cause& cause : record.tests.stray) {
        items.push_back(fmt::format("{}: no test fails, but a process is stopped: {}",
                                    cell_label(table, subtable, column), cause.summary()));
      }
      if (!record.tests.not_run.empty()) {
        items.push_back(fmt::format("{}: a failure kept {} from running",
                                    cell_label(table, subtable, column),
                                    some_of(record.tests.not_run, 4)));
      }
    }
  }
  return {"unblamed", "Blamed on no flag", {List{items}}};
}

// With one workload, the conclusion gives these reasons.
Section untested_section(const Table& table, Medium /*medium*/) {
  Strings items;
  for (const Subtable& subtable :
       table.subtables.size() > 1 ? table.subtables : std::vector<Subtable>()) {
    Strings reasons;
    for (std::size_t column = 0; column < subtable.builds.size(); ++column) {
      const BuildRecord& record = subtable.builds[column].record;
      const bool follows_baseline = record.status == Status::missing && !reasons.empty();
      if (lacks_verdict(table, subtable, column) && !contains(reasons, record.reason) &&
          !follows_baseline) {
        reasons.push_back(record.reason);
        items.push_back(fmt::format("{}: {}: {}", cell_label(table, subtable, column),
                                    name_of(record.status), record.reason));
      }
    }
  }
  return {"untested", "Without a verdict", {List{items}}};
}

Section test_note_section(const Table& table, Medium /*medium*/) {
  Strings items;
  for (const Subtable& subtable : table.subtables) {
    for (const BuildSummary& build : subtable.builds) {
      append_new(items, transformed(build.record.notes, [&](const std::string& note) {
                   return table.subtables.size() == 1
                              ? note
                              : fmt::format("{}: {}", subtable.workload.name, note);
                 }));
    }
  }
  return {"notes", "Notes", {List{items}}};
}

Section passing_section(const Table& table, Medium /*medium*/) {
  Grid grid = grid_of_prose({"Workload", "Passes as"});
  for (const Subtable& subtable :
       table.subtables.size() > 1 ? table.subtables : std::vector<Subtable>()) {
    for (const BuildSummary& build : subtable.builds) {
      if (!build.record.tests.passes_as.empty()) {
        grid.add_texts({subtable.workload.name, build.record.tests.passes_as});
      }
    }
  }
  return {"passing", "The most that passes", {grid}};
}

Section new_warning_section(const Table& table, Medium medium) {
  const std::size_t most_per_option = medium == Medium::terminal ? 10 : 100;
  Grid grid{.columns = {{"Option", Content::prose}, {"Warning", Content::prose}}};
  for (const Subtable& subtable : table.subtables) {
    for (std::size_t column = 0; column < subtable.builds.size(); ++column) {
      std::map<std::string, std::vector<Diagnostic>> by_option;
      for (const Diagnostic& warning : subtable.builds[column].record.tests.new_warnings) {
        by_option[warning.option.empty() ? "no option" : warning.option].push_back(warning);
      }
      for (const auto& [option, warnings] : by_option) {
        const std::string label =
            fmt::format("{}: {}", cell_label(table, subtable, column), option);
        for (const Diagnostic& warning : warnings | std::views::take(most_per_option)) {
          const std::string text = join(distinct({line_of_warning(warning), warning.text}), ": ");
          grid.add_texts({label, medium == Medium::terminal ? text : without_local_paths(text)});
        }
        if (warnings.size() > most_per_option) {
          grid.add_texts({label, fmt::format("and {} more, which the JSON report lists",
                                             warnings.size() - most_per_option)});
        }
      }
    }
  }
  return {"new-warnings", "New warnings", {grid}};
}

Document document_of_tests(const Table& table, Medium medium) {
  std::vector parts{matrix_section,    breakage_section, passing_section,     untested_section,
                    test_note_section, unblamed_section, new_warning_section, system_section,
                    variant_section,   command_section};
  if (medium == Medium::terminal) { // what is printed last stays on the screen
    std::ranges::reverse(parts);
  }
  Document document{.title = title_of(table),
                    .byline = byline_of(table),
                    .conclusion = {Paragraph{verdict_on_tests(table), Tone::strong},
                                   List{verdicts_on_variants(table)}},
                    .sections =
                        transformed(parts, [&](const auto make) { return make(table, medium); })};
  if (medium != Medium::terminal) {
    change_prose(document, [](std::string& text) { text = for_posting(text); });
  }
  return document;
}

Strings findings_for_mail(const Table& table) {
  Strings failures;
  Strings rest;
  for (const Subtable& subtable : table.subtables) {
    for (std::size_t column = 0; column < subtable.builds.size(); ++column) {
      const TestRecord& tests = subtable.builds[column].record.tests;
      const std::string label = cell_label(table, subtable, column);
      for (const BreakageGroup& group : is_broken(table, subtable, column)
                                            ? grouped(tests.failures)
                                            : std::vector<BreakageGroup>()) {
        const Cause& cause = group.first.cause;
        failures.push_back(
            fmt::format("{}: {}: {}{}", label, group.headline(table.study.variants[column].name),
                        cause.summary(), cause.source.empty() ? "" : ": " + cause.source));
      }
      if (const auto& warnings = tests.new_warnings; !warnings.empty()) {
        rest.push_back(fmt::format(
            "{}: new warnings: {}", label,
            some_of(transformed(warnings,
                                [](auto& one) {
                                  return join(
                                      distinct({line_of_warning(one),
                                                one.option.empty() ? one.text : one.option}),
                                      " ");
                                }),
                    3)));
      }
      const bool is_baseline = table.study.variants[column].is_baseline();
      if (const Strings names = is_baseline ? transformed(tests.failures, &Breakage::test)
                                            : transformed(tests.unsteady, &UnsteadyTest::test);
          !names.empty()) {
        rest.push_back(fmt::format("{}: blamed on no flag: {}", label, some_of(names, 3)));
      }
    }
  }
  append(failures, rest);
  return failures;
}

} // namespace

std::string tests_to_text(const Table& table, const TerminalStyle& style) {
  return render(document_of_tests(table, Medium::terminal), Medium::terminal, style);
}

std::string tests_to_markdown(const Table& table) {
  return render(document_of_tests(table, Medium::markdown), Medium::markdown);
}

std::string tests_to_html(const Table& table) {
  return render(document_of_tests(table, Medium::page), Medium::page);
}

// It gives as many findings as fit, but always the first.
std::string tests_to_brief(const Table& table) {
  std::string text =
      mail_paragraph(title_of(table)) + '\n' + mail_paragraph(verdict_on_tests(table));
  for (const std::string& verdict : verdicts_on_variants(table)) {
    text += mail_paragraph(without_advice(verdict), "- ");
  }
  const std::string end = '\n' + mail_paragraph(describe_setup(table));
  const Strings findings = findings_for_mail(table);
  text += findings.empty() ? "" : "\n";
  for (std::size_t index = 0; index < findings.size(); ++index) {
    const std::string item = mail_paragraph(without_advice(findings[index]), "- ");
    if (index > 0 && lines(text).size() + lines(item + end).size() >= most_mail_lines) {
      text += mail_paragraph(fmt::format("The full report has {} more.", findings.size() - index));
      break;
    }
    text += item;
  }
  return text + end;
}

} // namespace flagcost::output
