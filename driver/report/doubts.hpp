#pragma once

#include "report/arrangement.hpp"

// Reasons to doubt that a table compares what its headings say.
namespace flagcost::report {

// A label that names a kernel parameter which the kernel was not started with; or empty.
std::string doubt_about_label(const std::string& label, const Facts& machine);

// That, and workloads that were measured on nodes unlike the study's first.
Strings doubts_about(const Study& study);

// What differs between the columns of a machine although their labels do not say so.
Strings doubts_about(const std::vector<Placement>& placements, const std::vector<Origin>& origins);

} // namespace flagcost::report
