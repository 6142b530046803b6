#include "cli/commands/run_options.hpp"

namespace flagcost::cli {

CommandHandler define_tune(CLI::App& command) {
  const auto arguments = std::make_shared<RunArguments>();
  arguments->tunes = arguments->request.implies_baseline = true;
  arguments->options.settings.max_seconds = 900;
  arguments->options.has_max_time = true;
  command.description("Search for a cheaper build with the same protection");
  command.footer(
      "Examples:\n  flagcost tune -w leveldb -v retpoline\n"
      "  flagcost tune --src . --build make --run './app a.txt' --train './app b.txt' "
      "-v retpoline\n"
      "  flagcost tune --deb lz4 --run 'lz4 -9 -c FILE' -v openssf --exempt --budget 2%");
  add_study_options(command, *arguments);
  for (const auto* name : {"--ablate", "--also-alone", "--rebuild", "--no-check", "--prebuilt"}) {
    command.remove_option(command.get_option(name));
  }
  command.get_option("STUDY")->description("The study whose common flags and baseline apply");
  command.get_option("--workload")->description("The workload to tune: a name or TOML file");
  command.get_option("--variant")
      ->description("The variant to make cheaper, in any form that `run` takes; one before it is "
                    "the baseline");
  command.get_option("--max-time")->description("The time for all of it (default: 15m)");
  add_value(command, "--train", arguments->tuning.train, "CMD",
            "The run that profiles and candidates see; the measured one then only confirms")
      ->group("What to compare")
      ->check(
          [](const std::string& text) { return trim(text).empty() ? "the value is empty" : ""; });
  command
      .add_flag(
          "--exempt", arguments->tuning.exempts,
          "Also measures patches that exempt the costliest sites, which gives up some protection")
      ->group("What to compare");
  add_repeated(command, "--try", arguments->request.candidates, "LIST",
               "Only these candidates; `flagcost list` has them all")
      ->group("What to compare")
      ->delimiter(',');
  return [arguments](const Strings& given) { return run_and_present(*arguments, given); };
}

} // namespace flagcost::cli
