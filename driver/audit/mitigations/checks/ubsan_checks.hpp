#pragma once

#include "audit/mitigations/scan.hpp"

// What the checks for UndefinedBehaviorSanitizer share. Machine code shows where a check is, but
// not where one is missing, so these count only protected sites.
namespace flagcost::audit {

// The two forms that a failed check can take.
struct UbsanCheck {
  binary::Check trap;
  std::string_view handler; // its name after __ubsan_handle_, without endings such as _minimal
};

// Counts the function as a site if it has one of the checks.
void count_ubsan_checks(const Body& body, SiteCounter& sites,
                        std::initializer_list<UbsanCheck> checks);

// A `conclude` step, which says what the checks that were found prove.
void conclude_ubsan_checks(const FileScan& file, SiteCounter& sites);

} // namespace flagcost::audit
