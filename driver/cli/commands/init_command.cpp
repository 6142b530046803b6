#include "base/support/interrupt.hpp"
#include "base/support/shell_words.hpp"
#include "cli/commands/commands.hpp"
#include "cli/init/first_recipe.hpp"

namespace flagcost::cli {

CommandHandler define_init(CLI::App& command) {
  const auto request = std::make_shared<init::InitRequest>();
  command.description("Write a first recipe for a Make, CMake, Meson or Autotools project");
  command.footer("Example:\n  flagcost init && flagcost run flagcost.toml");
  command.add_option("DIR", request->folder, "The project (default: the current folder)");
  add_value(command, "-o,--output", request->file, "FILE",
            "The recipe (default: DIR/flagcost.toml)");
  add_value(command, "--build", request->build, "CMD", "Builds it (default: by its build system)");
  add_value(command, "--run", request->run, "CMD",
            "The command to measure (default: found by a trial build)");
  add_cache_option(command, request->cache);
  add_jobs_option(command, request->jobs);
  return [request](const Strings&) {
    catch_interrupts();
    Progress progress;
    const std::string file = quote_word(init::write_first_recipe(*request, progress).string());
    print(fmt::format("Wrote {0}. Run it with: flagcost run {0}\n", file));
    return exit_done;
  };
}

} // namespace flagcost::cli
