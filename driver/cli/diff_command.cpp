#include "cli/binary_options.hpp"
#include "fleet/compare.hpp"
#include "study/plan/plan.hpp"

namespace flagcost::cli {

CommandHandler define_diff(CLI::App& command) {
  const auto request = std::make_shared<fleet::DiffRequest>();
  command.description("Tell whether anything lost protection between two releases");
  command.footer("Example:\n  flagcost diff app_1.0_amd64.deb app_1.1_amd64.deb");
  command.add_option("OLD", request->old_path, "A program, package, archive, image or folder")
      ->required();
  command.add_option("NEW", request->new_path, "The same for the release that follows it")
      ->required();
  add_binary_options(command, request->scope, request->debug_paths, request->format);
  command.add_flag("--all-functions", request->all_functions,
                   "Name every function, and not ten for each change");
  return [request](const Strings&) {
    request->style = style_for(STDOUT_FILENO);
    return run_and_report(
        [&](const fleet::Print& output) {
          request->flags = study::built_in_catalogue().all().implications;
          return fleet::run_diff(*request, output);
        },
        [&](const std::string& error) { return fleet::refuse_diff(*request, error, print); });
  };
}

} // namespace flagcost::cli
