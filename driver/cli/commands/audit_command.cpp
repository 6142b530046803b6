#include "cli/commands/binary_options.hpp"

namespace flagcost::cli {

namespace {

struct AuditArguments {
  policy::BatchRequest request;
  GateOptions gate;
};

int audit_and_print(const AuditArguments& arguments) {
  policy::BatchRequest request = arguments.request;
  request.style = style_for(STDOUT_FILENO);
  request.asks_for_gate = arguments.gate.are_given() || !request.baseline.empty();
  const auto writer_for = [](const policy::Print& out) {
    return [out](const policy::Batch& batch) { return output::audit_writer(batch, out); };
  };
  return run_and_report(
      [&](const policy::Print& out) {
        request.policy = arguments.gate.policy();
        return policy::run_batch(request, writer_for(out));
      },
      [&](const std::string& error) {
        return policy::refuse_batch(request, error, writer_for(print));
      });
}

} // namespace

CommandHandler define_audit(CLI::App& command) {
  const auto options = std::make_shared<AuditArguments>();
  policy::BatchRequest& request = options->request;
  command.description("Count the protected sites in binaries, without running them");
  command.footer(
      "Example:\n  flagcost audit ./app --require retpoline --require lfence-after-load:95\n"
      "  flagcost audit app_1.0_amd64.deb --policy debian");
  command
      .add_option("PATH", request.paths,
                  "ELF files, kernels, packages, archives, images, or folders of them")
      ->required()
      ->take_all();
  options->gate.add_to(command, request.only, "Exit with 1 unless every file has {}");
  add_value(command, "--baseline", request.baseline, "FILE",
            "Accept the findings in this file, unless they have become worse");
  add_value(command, "--write-baseline", request.new_baseline, "FILE",
            "Record today's findings; with --baseline, only those that it accepts");
  command.add_flag("--closure", request.closure,
                   "Also audit the libraries that the files would load");
  add_binary_options(command, request.scope, request.debug_paths, request.format);
  CLI::Option* all_sites =
      command.add_flag("--all-sites", request.all_sites, "List every unprotected site");
  command.add_flag("--summary", request.summary, "Give verdicts and totals, and list no sites")
      ->excludes(all_sites);
  return [options](const Strings&) { return audit_and_print(*options); };
}

} // namespace flagcost::cli
