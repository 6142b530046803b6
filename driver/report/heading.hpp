#pragma once

#include "report/table.hpp"

// What stands above the numbers.
namespace flagcost::report {

using Labelled = std::vector<std::pair<std::string, std::string>>;

// "flagcost 0.1: study kernel (mitigations=off), 2025-03-01 10:00:00".
std::string title_of(const Table& table);

// Facts that are absent are left out.
Labelled describe_machine(const Facts& machine);
// What all origins have in common: the machine, the tools and the sources.
Labelled describe_system(const Table& table);
// Each variant's exact flags and settings. What several columns share is said once.
Labelled describe_variants(const Table& table);

// A fact on which the origins disagree.
struct Difference {
  std::string name;
  Strings values;              // one per origin; "unknown" where it has none
  bool within_machine = false; // rather than only between machines
};
std::vector<Difference> differences_of(const Table& table);

// Shell commands that measure it all again and make this report, each once. May be empty.
Strings commands_for(const Table& table);

} // namespace flagcost::report
