#include "cli/commands.hpp"
#include "store/result_file.hpp"

namespace flagcost::cli {

Action define_report(CLI::App& command) {
  struct Options {
    std::string file;
    std::string baseline;
    Presentation presentation;
  };
  const auto options = std::make_shared<Options>();
  command.description("Print a stored result again");
  command.footer("Example:\n  flagcost report result.db --format json");
  command.add_option("FILE", options->file, "A result file that `run` wrote")
      ->required()
      ->multi_option_policy(CLI::MultiOptionPolicy::Throw);
  command.add_option("--baseline", options->baseline, "Compare with this variant instead")
      ->type_name("VARIANT");
  options->presentation.add_options(command);
  return [options](const Strings&) {
    return options->presentation.present(
        report::make_table(read_results(options->file), options->baseline));
  };
}

} // namespace flagcost::cli
