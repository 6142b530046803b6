#include "base/support/interrupt.hpp"
#include "base/support/quantity.hpp"
#include "cli/commands/commands.hpp"
#include "cli/doctor/doctor.hpp"

#include <unistd.h>

namespace flagcost::cli {

CommandHandler define_doctor(CLI::App& command) {
  struct Options {
    std::string compiler = "gcc";
    bool calibrate = false;
    study::RunOptions run{.settings = {.max_seconds = 10}, .has_max_time = true};
  };
  const auto options = std::make_shared<Options>();
  command.description(
      "Show which variants the compiler supports, and what makes this machine noisy");
  command.footer("Example:\n  flagcost doctor --cc clang-19\n  flagcost doctor --calibrate");
  add_value(command, "--cc", options->compiler, "COMPILER", "The C compiler (default: gcc)");
  command.add_flag("--calibrate", options->calibrate,
                   "Measure the smallest effect that this machine can resolve");
  add_parsed(command, "--max-time", options->run.settings.max_seconds, parse_duration, "TIME",
             "How long to calibrate each of the three methods (default: 10s)");
  add_cache_option(command, options->run.cache);
  return [options](const Strings&) {
    catch_interrupts();
    const TerminalStyle style = style_for(STDOUT_FILENO);
    const Strings noise = noise_sources(); // before our own work raises the load
    if (!options->calibrate) {
      print(doctor::describe_support(options->compiler, options->run.jobs, style) + '\n');
    }
    print(style.heading("Sources of noise") + (noise.empty() ? "  none found\n" : ""));
    for (const auto& source : noise) {
      print(hanging("  - ", source, style.width));
    }
    if (options->calibrate) {
      Progress progress;
      const std::string text = doctor::calibrate(options->compiler, options->run, style, progress);
      progress.say("");
      print(text);
    }
    return exit_done;
  };
}

} // namespace flagcost::cli
