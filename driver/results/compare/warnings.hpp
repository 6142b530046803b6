#pragma once

#include "results/compare/column_plan.hpp"

// Finds reasons to doubt that a table compares what its headings say.
namespace flagcost::compare {

// Warns if the label names a kernel parameter that the kernel was not started with.
std::optional<std::string> label_warning(const std::string& label, const Facts& machine);

// Warns of such a label, of a lone shard, and of nodes that differ from the study's machine.
Strings warnings_about(const Study& study);

// Warns of what differs between the columns of one machine although their labels do not say so.
Strings warnings_about(const std::vector<ColumnPlan>& plans, const std::vector<ResultSet>& sets);

struct LabelledFacts {
  std::string label;
  Facts facts;
};

// Returns the names of the facts that differ although neither label mentions them or their values.
// A fact that only one side records is no difference. The kernel's vulnerability reports count as
// explained if one of their causes is.
Strings unexplained_facts(const LabelledFacts& one, const LabelledFacts& other);

} // namespace flagcost::compare
