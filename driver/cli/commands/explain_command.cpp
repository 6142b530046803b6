#include "base/support/interrupt.hpp"
#include "base/support/quantity.hpp"
#include "cli/commands/commands.hpp"
#include "output/studies/formats.hpp"
#include "results/store/result_file.hpp"
#include "study/explain/explain.hpp"

#include <unistd.h>

namespace flagcost::cli {

CommandHandler define_explain(CLI::App& command) {
  struct Options {
    fs::path file;
    explain::ExplainRequest request;
    std::string format = "table";
    bool store = true;
  };
  const auto options = std::make_shared<Options>();
  explain::ExplainRequest& request = options->request;
  command.description("Find the functions and source lines that pay for a variant");
  command.footer("Example:\n  flagcost explain result.db -w leveldb -v retpoline");
  command.add_option("FILE", options->file, "A result file; the commands in it are run")
      ->required()
      ->multi_option_policy(CLI::MultiOptionPolicy::Throw);
  add_value(command, "-w,--workload", request.workload, "WORKLOAD",
            "The workload to explain, if the file has several");
  add_value(command, "-v,--variant", request.variant, "VARIANT",
            "The variant whose cost to explain")
      ->required();
  add_format_option(command, options->format, {"table", "json"});
  add_parsed(command, "--max-time", request.seconds, parse_duration, "TIME",
             "How long to sample (default: 8s)");
  command.add_flag("--no-store{false}", options->store,
                   "Leaves the findings out of FILE, and so of its HTML report");
  add_value(command, "--source", request.source, "PATH",
            "The source that was measured, if it has moved");
  add_value(command, "--cache", request.cache, "DIR",
            "The cache of sources and builds (default: the study's)");
  add_jobs_option(command, request.jobs);
  return [options](const Strings&) {
    catch_interrupts();
    Progress progress;
    const Explanation explanation =
        explain::explain(read_results(options->file), options->request, progress);
    try {
      if (options->store) {
        ResultFile::reopen(options->file).set_explanation(explanation);
      }
    } catch (const Error& error) {
      progress.warn(fmt::format("the findings are not stored: {}", error.what()));
    }
    progress.say("");
    print(options->format == "json" ? output::explanation_to_json(explanation)
                                    : output::to_text(explanation, style_for(STDOUT_FILENO)));
    return exit_done;
  };
}

} // namespace flagcost::cli
