#pragma once

#include "explain/profiling.hpp"
#include "explain/source_index.hpp"

// Fills in the source sites of an explanation.
namespace flagcost::explain {

// For each ranked function, the constructs at which its time was added, with advice.
void add_sampled_sites(Explanation& explanation, const Profiles& profiles, Rebuilt& rebuilt,
                       SourceIndex& index);

// Without samples: the functions with the most indirect branches, and what stands behind those.
void add_static_sites(Explanation& explanation, Subject& subject, SourceIndex& index);

// What stands behind the sites that the audit finds unprotected.
void add_unprotected_sites(Explanation& explanation, Subject& subject, SourceIndex& index);

} // namespace flagcost::explain
