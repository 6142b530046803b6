#include "audit/mitigations/checks/ubsan_checks.hpp"

namespace flagcost::audit::ubsan_object_size {

void scan(const Body& body, SiteCounter& sites) {
  count_ubsan_checks(body, sites, {{binary::Check::type_mismatch, "type_mismatch"}});
}

extern const Mitigation mitigation{
    .name = "ubsan-object-size",
    .description = "Accesses are checked against the size of their object",
    .sites = "Functions with such a check",
    .protected_by = "clang's trap for it, or a call of its handler",
    .not_proven = "As for `ubsan-bounds`. Checks of alignment and for null look the same.",
    .leaves_no_gaps = true,
    .scan = scan,
    .conclude = conclude_ubsan_checks};

} // namespace flagcost::audit::ubsan_object_size
