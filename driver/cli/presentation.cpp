#include "cli/commands.hpp"
#include "report/formats.hpp"
#include "report/gate.hpp"
#include "support/progress.hpp"
#include "support/quantity.hpp"

#include <unistd.h>

namespace flagcost::cli {

void Presentation::add_options(CLI::App& command) {
  command.add_option("--format", format, "What goes to standard output (default: table)")
      ->check(CLI::IsMember({"table", "json"}));
  add_parsed(command, "--budget", budget, parse_percentage, "PERCENT",
             "Exit with 1 unless every interval lies within this overhead");
}

int Presentation::present(const report::Table& table) const {
  print(format == "json" ? report::to_json(table)
                         : report::to_text(table, style_for(STDOUT_FILENO)));
  const Strings problems = budget ? report::over_budget(table, *budget) : Strings();
  Progress messages;
  for (const auto& problem : problems) {
    messages.say(fmt::format("budget of {:g}%: {}", *budget * 100, problem));
  }
  if (report::has_failed_cell(table, budget.has_value())) {
    return exit_cell_failed;
  }
  return problems.empty() ? exit_done : exit_gate_failed;
}

} // namespace flagcost::cli
