#include "audit/mitigations/checks/ubsan_checks.hpp"

namespace flagcost::audit::ubsan_bounds {

void scan(const Body& body, SiteCounter& sites) {
  count_ubsan_checks(body, sites, {{binary::Check::out_of_bounds, "out_of_bounds"}});
}

extern const Mitigation mitigation{
    .name = "ubsan-bounds",
    .description = "Indexes into arrays of a known size are checked",
    .sites = "Functions with such a check",
    .protected_by = "clang's trap for it, or a call of its handler",
    .not_proven =
        "That every object has them. Code without any, or with gcc's traps, is `unverifiable`.",
    .leaves_no_gaps = true,
    .scan = scan,
    .conclude = conclude_ubsan_checks};

} // namespace flagcost::audit::ubsan_bounds
