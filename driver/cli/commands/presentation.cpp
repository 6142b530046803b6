#include "base/support/pattern.hpp"
#include "base/support/progress.hpp"
#include "base/support/quantity.hpp"
#include "cli/commands/commands.hpp"
#include "output/tests/findings.hpp"
#include "output/tests/test_formats.hpp"

#include <sys/stat.h>

#include <set>

namespace flagcost::cli {
namespace {

// Whether standard output and standard error go to one terminal or log.
bool shares_file_with_errors() {
  struct stat out{};
  struct stat errors{};
  return fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &errors) == 0 &&
         out.st_dev == errors.st_dev && out.st_ino == errors.st_ino;
}

// Says why cells have failed: each reason once, unless the advice has it.
Strings reasons_beside(const Strings& advice, const compare::Table& table) {
  const std::string all_advice = join(advice, "\n");
  std::set<std::string> said;
  Strings reasons;
  for (const auto& subtable : table.subtables) {
    for (std::size_t column = 0; column < table.columns.size(); ++column) {
      for (const auto& cell : subtable.failed_cells(column)) {
        if (said.insert(cell.reason).second && !contains(all_advice, cell.reason)) {
          reasons.push_back(fmt::format("{} under {}: {}", subtable.workload.name,
                                        table.columns[column].title, cell.reason));
        }
      }
    }
  }
  return reasons;
}

// Tells the user what the report leaves out, or what they would miss if it went to a file.
void tell_on_stderr(const compare::Table& table, const output::Writer& writer,
                    const compare::Gate& gate) {
  Progress messages;
  const Strings warnings = writer.warns_on_stderr ? table.warnings : Strings();
  for (const auto& warning : warnings) {
    messages.warn(warning);
  }
  const Strings advice = without(writer.is_posted ? output::advice_on(table) : Strings(), warnings);
  for (const auto& text : writer.omits_reasons ? reasons_beside(advice, table) : Strings()) {
    messages.say(text);
  }
  for (const auto& text : advice) {
    messages.say(text);
  }
  for (const auto& detail : output::gate_details(gate)) {
    messages.say("gate: " + detail);
  }
}

int present_tests(const compare::Table& table, const Presentation& presentation) {
  if (presentation.budget.is_set()) {
    fail("these are results of `flagcost test`, which measures nothing; leave out the budget");
  }
  require_known(presentation.format,
                transformed(output::test_formats, [](auto& one) { return one.first; }),
                "the results of `flagcost test` have no format '{}'", presentation.format);
  print(output::test_formats.at(presentation.format).write(table));
  int status = exit_done;
  for (const auto& subtable : table.subtables) {
    for (std::size_t column = 0; column < subtable.builds.size(); ++column) {
      status = std::max(
          {status, output::is_broken(table, subtable, column) ? exit_gate_failed : exit_done,
           output::lacks_verdict(table, subtable, column) ? exit_cell_failed : exit_done});
    }
  }
  return status;
}

} // namespace

std::string checked_pattern(const std::string& expression) {
  const Pattern compiles(expression);
  return expression;
}

void Presentation::add_options(CLI::App& command) {
  Strings formats = transformed(output::formats, [](auto& one) { return one.first; });
  formats.emplace_back("junit");
  add_format_option(command, format, formats);
  add_value(command, "--title", title, "TEXT", "Names the report (default: after the project)");
  command.add_flag("--samples", samples, "With --format csv: one line per raw sample");
  add_parsed(command, "--rows", selection.rows, checked_pattern, "PATTERN",
             "Show only rows whose 'workload: metric' matches");
  const auto is_impact = [](const std::string& order) { return order == "impact"; };
  add_parsed(command, "--sort", selection.by_impact, is_impact, "TEXT",
             "`impact` puts the largest changes first (default: study)")
      ->check(CLI::IsMember({"study", "impact"}));
  const auto state_named = [](const std::string& name) {
    return name == "any" ? CoreState::mixed : from_name<CoreState>(name);
  };
  add_parsed(command, "--core", core, state_named, "TEXT",
             "The state of the core that slowdowns describe (default: quiet)")
      ->check(CLI::IsMember({"quiet", "shared", "any"}));
  auto* time = add_parsed(command, "--budget", budget.time, parse_percentage, "PERCENT",
                          "Exit with 1 unless every interval lies within this overhead");
  add_parsed(command, "--budget-on", budget.on, from_name<BudgetOn>, "TEXT",
             "What --budget holds: every row, or the geometric mean (default: rows)")
      ->check(CLI::IsMember(all_names<BudgetOn>()))
      ->needs(time);
  add_parsed(command, "--budget-size", budget.size, parse_percentage, "PERCENT",
             "Exit with 1 unless the code grows by at most this");
  add_parsed(command, "--budget-memory", budget.memory, parse_percentage, "PERCENT",
             "Exit with 1 unless peak memory is shown to grow by at most this");
}

void Presentation::check() const {
  if (samples && !(output::formats.contains(format) && output::formats.at(format).write_samples)) {
    fail("--samples goes with --format csv; json, html and pts always hold the samples");
  }
}

int Presentation::present(compare::Table table) const {
  compare::select(table, selection);
  table.study.title = title.empty() ? table.study.title : title;
  if (table.study.only_tests) {
    return present_tests(table, *this);
  }
  if (!output::formats.contains(format)) {
    fail("--format {} is for the results of `flagcost test`", format);
  }
  if (budget.is_set()) {
    table.gate = compare::apply_budget(table, budget);
  }
  const output::Writer& chosen = output::formats.at(format);
  print(samples ? chosen.write_samples(table) : chosen.write(table));
  const compare::Gate gate = table.gate.value_or(compare::Gate());
  if (format != "table" || !shares_file_with_errors()) {
    tell_on_stderr(table, chosen, gate);
  }
  if (compare::has_failed_cell(table)) {
    return exit_cell_failed;
  }
  return gate.passed() ? exit_done : exit_gate_failed;
}

} // namespace flagcost::cli
