#include "cli/commands/commands.hpp"

namespace flagcost::cli {

CommandHandler define_report(CLI::App& command) {
  struct Options {
    Strings files;
    std::string baseline;
    Presentation presentation;
  };
  const auto options = std::make_shared<Options>();
  command.description("Print stored results again, or compare several files");
  command.footer("Examples:\n  flagcost report result.db --format html >report.html\n"
                 "  flagcost report default.db off.db --sort impact\n"
                 "  flagcost report composite.xml --baseline base");
  command
      .add_option("FILE", options->files,
                  "Result files, or the Phoronix Test Suite's composite.xml")
      ->required()
      ->take_all();
  add_value(command, "--baseline", options->baseline, "NAME",
            "Compare with this variant or label instead");
  compare::Selection& selection = options->presentation.selection;
  add_repeated(command, "-w,--workload", selection.workloads, "WORKLOAD",
               "Show only these workloads");
  add_repeated(command, "-v,--variant", selection.columns, "NAME",
               "Show only these columns, variants or machines, and their baselines");
  options->presentation.add_options(command);
  return [options](const Strings& given) {
    options->presentation.check();
    compare::Table table =
        compare::load_table(options->files, options->baseline, options->presentation.core);
    // A single result file is reproduced by its own `run` command alone.
    if (table.result_sets.size() > 1 || table.result_sets.front().imported) {
      table.command_line = given;
    }
    return options->presentation.present(std::move(table));
  };
}

} // namespace flagcost::cli
