#include "cli/commands.hpp"
#include "doctor/doctor.hpp"

#include <unistd.h>

namespace flagcost::cli {

Action define_list(CLI::App& command) {
  const auto files = std::make_shared<Strings>();
  command.description("Show the built-in studies, workloads and variants");
  command.footer("Example:\n  flagcost list --recipes mine.toml");
  add_repeated(command, "--recipes", *files, "FILE", "Also check and show this file's definitions");
  return [files](const Strings&) {
    recipe::Catalogue catalogue = study::built_in_catalogue();
    for (const auto& file : *files) {
      catalogue.add_file(file);
    }
    recipe::check_references(catalogue);
    print(doctor::list_catalogue(catalogue, style_for(STDOUT_FILENO)));
    return exit_done;
  };
}

} // namespace flagcost::cli
