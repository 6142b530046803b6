#pragma once

#include "explain/profiling.hpp"
#include "explain/source_index.hpp"

// Adds lines of source to an explanation.
namespace flagcost::explain {

// Gives each ranked function the constructs at which its time was added, with advice.
void annotate_costs(Explanation& explanation, const Profiles& profiles, BuildPair& builds,
                    SourceIndex& index);

// Lists the functions with the most indirect branches, and their constructs. This takes the place
// of the ranking where sampling is forbidden.
void annotate_branches(Explanation& explanation, ComparedBuild& build, SourceIndex& index);

// Lists the constructs behind the sites that the audit finds unprotected.
void annotate_unprotected(Explanation& explanation, ComparedBuild& build, SourceIndex& index);

} // namespace flagcost::explain
