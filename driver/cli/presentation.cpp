#include "cli/commands.hpp"
#include "report/formats.hpp"
#include "report/gate.hpp"
#include "report/page_formats.hpp"
#include "report/pts/pts.hpp"
#include "support/pattern.hpp"
#include "support/progress.hpp"
#include "support/quantity.hpp"

#include <unistd.h>

namespace flagcost::cli {

namespace {

std::string to_terminal(const report::Table& table) {
  return report::to_text(table, style_for(STDOUT_FILENO));
}

const std::map<std::string, std::string (*)(const report::Table&)> writers{
    {"table", to_terminal},    {"markdown", report::to_markdown}, {"csv", report::to_csv},
    {"json", report::to_json}, {"html", report::to_html},         {"svg", report::to_svg},
    {"pts", report::to_pts}};

std::string checked_pattern(const std::string& expression) {
  const Pattern compiles(expression);
  return expression;
}

} // namespace

void Presentation::add_options(CLI::App& command) {
  command.add_option("--format", format, "What goes to standard output (default: table)")
      ->check(CLI::IsMember(writers));
  command.add_flag("--samples", samples, "With --format csv: one line per raw sample");
  add_parsed(command, "--rows", selection.rows, checked_pattern, "PATTERN",
             "Show only rows whose 'workload: metric' matches");
  command
      .add_option_function<std::string>(
          "--sort", [this](const std::string& order) { selection.by_impact = order == "impact"; },
          "`impact` puts the largest changes first (default: study)")
      ->check(CLI::IsMember({"study", "impact"}));
  add_parsed(command, "--budget", budget, parse_percentage, "PERCENT",
             "Exit with 1 unless every interval lies within this overhead");
}

void Presentation::check() const {
  if (samples && format != "csv") {
    fail("--samples goes with --format csv; json, html and pts always hold the samples");
  }
}

int Presentation::present(report::Table table) const {
  report::select(table, selection);
  print(samples ? report::samples_to_csv(table) : writers.at(format)(table));
  Progress messages;
  if (format == "csv" || format == "svg") { // these formats have no place for warnings
    for (const auto& warning : table.warnings) {
      messages.warn(warning);
    }
  }
  const Strings problems = budget ? report::over_budget(table, *budget) : Strings();
  for (const auto& problem : problems) {
    messages.say(fmt::format("budget of {:g}%: {}", *budget * 100, problem));
  }
  if (report::has_failed_cell(table, budget.has_value())) {
    return exit_cell_failed;
  }
  return problems.empty() ? exit_done : exit_gate_failed;
}

} // namespace flagcost::cli
