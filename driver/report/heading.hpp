#pragma once

#include "report/table.hpp"

// What stands above the numbers, as labelled lines.
namespace flagcost::report {

using Labelled = std::vector<std::pair<std::string, std::string>>;

Labelled describe_machine(const Facts& machine);
// The machine, the tools and the sources.
Labelled describe_system(const StudyRecord& study);
// Each variant's exact flags.
Labelled describe_variants(const StudyRecord& study);

} // namespace flagcost::report
