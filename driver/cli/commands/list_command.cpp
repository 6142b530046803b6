#include "audit/mitigations/audit.hpp"
#include "cli/commands/commands.hpp"
#include "study/plan/plan.hpp"

#include <unistd.h>

namespace flagcost::cli {
namespace {

std::string rows_of(const Workload& workload) {
  Strings rows;
  for (const auto& metric : workload.metrics) {
    rows.push_back(metric.on_request ? fmt::format("{0} (--with {0})", metric.name) : metric.name);
  }
  return "rows: " + join(rows, ", ");
}

std::string list_catalogue(const recipe::Catalogue& catalogue, const TerminalStyle& style) {
  std::string text = style.heading("Mitigations");
  for (const auto& name : audit::mitigation_names()) {
    text += listing_entry(name, {std::string(audit::mitigation_named(name).description)}, style);
  }
  text += '\n' + style.heading("Studies");
  for (const auto& study : catalogue.all().studies) {
    text += listing_entry(study.name,
                          {study.description, "variants: " + join(names_of(study.variants), ", "),
                           "workloads: " + join(names_of(study.workloads), ", ")},
                          style);
  }
  text += '\n' + style.heading("Workloads");
  for (const auto& workload : catalogue.all().workloads) {
    text += listing_entry(workload.name, {workload.description, rows_of(workload)}, style);
  }
  text += '\n' + style.heading("Libraries for --rebuild, beside Debian's source packages");
  for (const auto& [name, library] : catalogue.all().libraries) {
    text += listing_entry(name, {library.workload.description}, style);
  }
  text += '\n' + style.heading("Candidates for tune");
  for (const auto& candidate : catalogue.all().candidates) {
    text += listing_entry(candidate.name, {candidate.description}, style);
  }
  text += '\n' + style.heading("Variants");
  for (const auto& variant : catalogue.all().variants) {
    text += listing_entry(variant.name, {variant.description}, style);
  }
  return text +
         "\n`flagcost doctor` shows each variant's flags, and whether your compiler has them.\n";
}

} // namespace

CommandHandler define_list(CLI::App& command) {
  const auto files = std::make_shared<Strings>();
  command.description("Show the built-in mitigations, studies, workloads and variants");
  command.footer("Example:\n  flagcost list --recipes mine.toml");
  add_repeated(command, "--recipes", *files, "FILE", "Also check and show this file's definitions");
  return [files](const Strings&) {
    recipe::Catalogue catalogue = study::built_in_catalogue();
    for (const auto& file : *files) {
      catalogue.add_file(file);
    }
    recipe::check_references(catalogue);
    print(list_catalogue(catalogue, style_for(STDOUT_FILENO)));
    return exit_done;
  };
}

} // namespace flagcost::cli
