#include "output/document/local_paths.hpp"
#include "output/studies/background.hpp"
#include "output/studies/reproduce.hpp"
#include "output/studies/sections.hpp"

namespace flagcost::output {

Section system_section(const Table& table, Medium medium) {
  return {"system",
          table.result_sets.size() > 1 ? "In common" : "Machine and tools",
          {grid_of_labelled(describe_system(table, medium == Medium::page))},
          "System",
          true};
}

Section difference_section(const Table& table, Medium /*medium*/) {
  Grid grid = grid_of_prose({"Fact", "Value", "Where"});
  for (const auto& [name, values, is_within_machine, holders] : differences_of(table)) {
    for (const auto& [value, names] : holders) {
      grid.add({is_within_machine ? GridCell{name + " *", Tone::doubt} : GridCell{name},
                {value},
                {join(names, ", ")}});
    }
  }
  return {"differences", "What differs",
          with_remark(
              "A fact with * differs on one machine, so it is part of what the slowdowns compare.",
              grid),
          "", true};
}

Section variant_section(const Table& table, Medium medium) {
  LabelledLines lines = describe_variants(table);
  for (auto& [name, flags] : lines) {
    flags = medium == Medium::terminal ? flags : without_local_paths(flags);
  }
  return {"variants", "Variants", {grid_of_labelled(lines)}, "", true};
}

Section command_section(const Table& table, Medium medium) {
  const Strings commands = medium == Medium::terminal ? Strings() : commands_for(table);
  return {"reproduce",
          "To reproduce",
          {Code{join(commands, "\n")}, Paragraph{commands.empty() ? "" : needed_files(table)}},
          "Reproduce",
          true};
}

} // namespace flagcost::output
