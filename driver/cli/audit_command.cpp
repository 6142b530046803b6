#include "audit/command.hpp"
#include "cli/commands.hpp"

namespace flagcost::cli {

namespace {

struct AuditArguments {
  Strings paths;
  Strings requirements;
  Strings debug_folders;
  std::string scope = "program";
  std::string format = "table";
  bool all_sites = false;
};

int audit_and_print(const AuditArguments& arguments) {
  constexpr std::size_t sites_in_table = 10; // for each mitigation
  const auto requirements = transformed(arguments.requirements, audit::parse_requirement);
  // A folder that is audited may hold the debug files of its programs too.
  Strings folders = filtered(arguments.paths, [](const std::string& path) {
    std::error_code absent;
    return fs::is_directory(path, absent);
  });
  append(folders, arguments.debug_folders);
  audit::Options options{.scope = from_name<audit::Scope>(arguments.scope),
                         .debug_files = binary::DebugFiles({folders.begin(), folders.end()})};
  if (arguments.all_sites) {
    options.max_sites = SIZE_MAX;
  } else if (arguments.format == "table") {
    options.max_sites = sites_in_table;
  }
  audit::Report report =
      audit::audit_paths({arguments.paths.begin(), arguments.paths.end()}, options);
  report.requirements = requirements;

  // One bad file in a folder does not hide the others, but it does keep a gate from passing.
  for (const auto& error : report.errors) {
    fmt::print(stderr, "flagcost: {}\n", printable(error));
  }
  if (!report.files.empty() || arguments.format == "json") {
    print(arguments.format == "json"
              ? audit::to_json(report)
              : audit::to_table(report, style_for(STDOUT_FILENO), arguments.all_sites));
  }
  if (!report.errors.empty()) {
    return exit_bad_input;
  }
  const auto results = audit::apply_gate(requirements, report.files);
  return std::ranges::all_of(results, &audit::GateResult::passed) ? exit_done : exit_gate_failed;
}

} // namespace

CommandHandler define_audit(CLI::App& command) {
  const auto options = std::make_shared<AuditArguments>();
  command.description("Count the protected sites in binaries, without running them");
  command.footer(
      "Example:\n  flagcost audit ./app --require retpoline --require lfence-after-load:95");
  command.add_option("PATH", options->paths, "ELF files, archives, kernels, or folders of them")
      ->required()
      ->take_all();
  add_repeated(command, "--require", options->requirements, "MITIGATION[:PERCENT]",
               "Exit with 1 unless every file has this");
  command
      .add_option(
          "--scope", options->scope,
          "`all` adds PLT stubs, start-up objects and the static C runtime (default: program)")
      ->check(CLI::IsMember(all_names<audit::Scope>()));
  add_repeated(command, "--debug-dir", options->debug_folders, "DIR",
               "Also looks below this folder for separate debug files")
      ->check(CLI::ExistingDirectory);
  add_format_option(command, options->format, {"table", "json"});
  command.add_flag("--all-sites", options->all_sites, "List every unprotected site");
  return [options](const Strings&) { return audit_and_print(*options); };
}

} // namespace flagcost::cli
