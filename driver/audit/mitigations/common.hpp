#pragma once

#include "audit/scan.hpp"

#include <algorithm>

// What several checks share.
namespace flagcost::audit {

// The first call that is given the address of a local variable, in a function that returns.
std::optional<Address> exposing_call(const Body& body);

// If there are hints but no sites, makes the verdict `unverifiable` for this reason.
void doubt_if_only_hints(SiteCounter& sites, std::string_view reason);

// Makes the verdict `unverifiable` for an object or archive, and returns whether it did.
bool left_to_linker(const FileScan& file, SiteCounter& sites);
// The same for a stripped static file, whose calls have no names.
bool lacks_callee_names(const FileScan& file, SiteCounter& sites);

} // namespace flagcost::audit
