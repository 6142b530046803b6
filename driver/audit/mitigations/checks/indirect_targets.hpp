#pragma once

#include "audit/mitigations/scan.hpp"

// What the checks for landing pads share.
namespace flagcost::audit {

// A `scan` step, which defers the addresses of code that the function uses as values.
void defer_taken_addresses(const Body& body, SiteCounter& sites);

// Returns those deferred addresses, the ones that data holds, and the exported ones, sorted.
std::vector<Address> indirect_targets(const FileScan& file, const SiteCounter& sites);

} // namespace flagcost::audit
