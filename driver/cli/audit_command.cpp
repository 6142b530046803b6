#include "audit/command.hpp"
#include "cli/commands.hpp"

namespace flagcost::cli {

Action define_audit(CLI::App& command) {
  struct Options {
    Strings paths;
    Strings requirements;
    std::string scope = "program";
    std::string format = "table";
    bool all_sites = false;
  };
  const auto options = std::make_shared<Options>();
  command.description("Count the protected sites in binaries, without running them");
  command.footer(
      "Example:\n  flagcost audit ./app --require retpoline --require lfence-after-load:95");
  command.add_option("PATH", options->paths, "ELF files, archives, or folders of them")
      ->required()
      ->take_all();
  add_repeated(command, "--require", options->requirements, "MITIGATION[:PERCENT]",
               "Exit with 1 unless every file has this");
  command
      .add_option(
          "--scope", options->scope,
          "`all` adds PLT stubs, start-up objects and the static C runtime (default: program)")
      ->check(CLI::IsMember(all_names<audit::Scope>()));
  command.add_option("--format", options->format, "What goes to standard output (default: table)")
      ->check(CLI::IsMember(all_names<audit::Format>()));
  command.add_flag("--all-sites", options->all_sites, "List every unprotected site");
  return [options](const Strings&) {
    return audit::run_command({.paths = {options->paths.begin(), options->paths.end()},
                               .requirements = options->requirements,
                               .scope = from_name<audit::Scope>(options->scope),
                               .format = from_name<audit::Format>(options->format),
                               .all_sites = options->all_sites});
  };
}

} // namespace flagcost::cli
