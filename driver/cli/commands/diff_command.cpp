#include "base/support/quantity.hpp"
#include "cli/commands/binary_options.hpp"
#include "study/plan/plan.hpp"

namespace flagcost::cli {

CommandHandler define_diff(CLI::App& command) {
  const auto request = std::make_shared<policy::DiffRequest>();
  command.description("Tell whether anything lost protection between two releases");
  command.footer("Example:\n  flagcost diff app_1.0_amd64.deb app_1.1_amd64.deb");
  command.add_option("OLD", request->old_path, "A program, package, archive, image or folder")
      ->required();
  command.add_option("NEW", request->new_path, "The same for the release that follows it")
      ->required();
  const auto gate = std::make_shared<GateOptions>();
  gate->add_to(command, request->only, "Fail only for a loss of {}");
  command.add_flag("--strict", request->is_strict, "Also fail for a change that is unclear");
  add_binary_options(command, request->scope, request->debug_paths, request->format);
  command.add_flag("--all-functions", request->all_functions,
                   "Name every function, and not ten for each change");
  return [request, gate](const Strings&) {
    request->style = style_for(STDOUT_FILENO);
    const auto conclude = [](const policy::DiffReport& report, const policy::Print& out) {
      output::write_diff(report, out);
      return policy::Conclusion{report.errors, report.warnings, report.fails()};
    };
    return run_and_report(
        [&](const policy::Print& out) {
          request->policy = gate->policy();
          request->policy.add_weaker_forms();
          request->flags = study::built_in_catalogue().all().implications;
          return conclude(policy::run_diff(*request), out);
        },
        [&](const std::string& error) {
          return conclude({*request, utc_now(), {}, {error}}, print);
        });
  };
}

} // namespace flagcost::cli
