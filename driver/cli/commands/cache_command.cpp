#include "base/support/quantity.hpp"
#include "build/builder/cache.hpp"
#include "cli/commands/commands.hpp"

namespace flagcost::cli {

CommandHandler define_cache(CLI::App& command) {
  struct Options {
    fs::path cache = build::default_cache();
    bool prune = false;
    double unused_seconds = -1e9;
  };
  const auto options = std::make_shared<Options>();
  command.description("Show or prune the cached sources and builds");
  command.footer("Examples:\n  flagcost cache\n  flagcost cache --prune --older-than 30d");
  auto* prune = command.add_flag("--prune", options->prune,
                                 "Removes sources and builds; they are made again when needed");
  add_parsed(command, "--older-than", options->unused_seconds, parse_duration, "TIME",
             "Only those that were not used for this long")
      ->needs(prune);
  add_cache_option(command, options->cache);
  return [options](const Strings&) {
    print(options->prune ? build::prune_cache(options->cache, options->unused_seconds) : "");
    print(build::describe_cache(options->cache));
    return exit_done;
  };
}

} // namespace flagcost::cli
