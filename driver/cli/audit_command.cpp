#include "audit/command.hpp"
#include "cli/commands.hpp"

namespace flagcost::cli {

Action define_audit(CLI::App& command) {
  struct Options {
    audit::Request request;
    std::string scope = "program";
    std::string format = "table";
  };
  const auto options = std::make_shared<Options>();
  command.description("Count the protected sites in binaries, without running them");
  command.footer(
      "Example:\n  flagcost audit ./app --require retpoline --require lfence-after-load:95");
  command.add_option("PATH", options->request.paths, "ELF files, archives, or folders of them")
      ->required()
      ->take_all();
  add_repeated(command, "--require", options->request.requirements, "MITIGATION[:PERCENT]",
               "Exit with 1 unless every file has this");
  command
      .add_option(
          "--scope", options->scope,
          "`all` adds PLT stubs, start-up objects and the static C runtime (default: program)")
      ->check(CLI::IsMember(all_names<audit::Scope>()));
  add_format_option(command, options->format, all_names<audit::Format>());
  command.add_flag("--all-sites", options->request.all_sites, "List every unprotected site");
  return [options](const Strings&) {
    options->request.scope = from_name<audit::Scope>(options->scope);
    options->request.format = from_name<audit::Format>(options->format);
    return audit::run_command(options->request);
  };
}

} // namespace flagcost::cli
