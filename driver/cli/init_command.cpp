#include "cli/commands.hpp"
#include "init/first_recipe.hpp"
#include "support/interrupt.hpp"
#include "support/shell_words.hpp"

namespace flagcost::cli {

Action define_init(CLI::App& command) {
  const auto request = std::make_shared<init::Request>();
  command.description("Write a first recipe for a Make, CMake, Meson or Autotools project");
  command.footer("Example:\n  flagcost init && flagcost run flagcost.toml");
  command.add_option("DIR", request->folder, "The project (default: the current folder)");
  command.add_option("-o,--output", request->file, "The recipe (default: DIR/flagcost.toml)")
      ->type_name("FILE");
  command.add_option("--build", request->build, "Builds it (default: by its build system)")
      ->type_name("CMD");
  command
      .add_option("--run", request->run, "The command to measure (default: found by a trial build)")
      ->type_name("CMD");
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
