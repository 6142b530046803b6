#include "base/support/progress.hpp"
#include "base/support/shell_words.hpp"
#include "cli/commands/commands.hpp"
#include "results/store/result_file.hpp"
#include "study/steps/merge.hpp"

namespace flagcost::cli {

CommandHandler define_merge(CLI::App& command) {
  struct Options {
    Strings files;
    fs::path output;
  };
  const auto options = std::make_shared<Options>();
  command.description("Join the result files of a study that was split with --shard");
  command.footer("Example:\n  flagcost merge shard-*.db -o study.db");
  command.add_option("FILE", options->files, "The shards' result files")->required()->take_all();
  add_value(command, "-o,--output", options->output, "FILE", "The new result file")->required();
  return [options](const Strings&) {
    require_free_name(options->output, "choose another name");
    const Results whole = study::merge(transformed(options->files, [](const std::string& file) {
      return study::MergeInput{file, read_results(file)};
    }));
    write_results(options->output, whole);
    Progress progress;
    Strings lacking;
    for (const auto& workload : whole.study.workloads) {
      if (whole.build(workload.name, whole.study.variants.front().name).status == Status::missing) {
        lacking.push_back(workload.name);
      }
    }
    if (!lacking.empty()) {
      progress.warn("missing: " + join(lacking, ", "));
    }
    progress.say(fmt::format("merged {}; `flagcost report {}` prints them",
                             counted(options->files.size(), "file"),
                             quote_word(options->output.string())));
    return lacking.empty() ? exit_done : exit_cell_failed;
  };
}

} // namespace flagcost::cli
