#pragma once

// Describes how the numbers came about: the machines, the tools, the flags and the limits of the
// measurement.

#include "output/studies/phrases.hpp"

namespace flagcost::output {

using LabelledLines = std::vector<std::pair<std::string, std::string>>;

// Describes what all result sets have in common: the machine, the tools and the sources. Only
// `in_full` does the machine include its cores, microcode and vulnerabilities.
LabelledLines describe_system(const Table& table, bool in_full);
// Gives each variant's exact flags and settings. What several columns share is said once.
LabelledLines describe_variants(const Table& table);

// A fact on which the result sets disagree.
struct FactDifference {
  std::string name;
  Strings values;              // one per result set, with "unknown" where it lacks the fact
  bool within_machine = false; // it differs between result sets of one machine
  // Each value once, with the names of the result sets that have it. A machine or label is named
  // instead if all its result sets agree. This stays narrow however many result sets there are.
  std::vector<std::pair<std::string, Strings>> holders;
};

// The differences within a machine come first, because they are what the slowdowns compare.
std::vector<FactDifference> differences_of(const Table& table);

// Returns the reasons to doubt the whole comparison.
Strings warnings_on(const Table& table);

// Returns what a reader must know beside the numbers, one paragraph each: why cells failed, where
// the audit found gaps, and the limits of the measurement. Each is said once, with where it
// applies.
Strings notes_on(const Table& table);
// The same, without what the warnings and the conclusion say, and with only the first sentences.
Strings short_notes_on(const Table& table);

} // namespace flagcost::output
