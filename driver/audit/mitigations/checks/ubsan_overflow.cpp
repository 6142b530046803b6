#include "audit/mitigations/checks/ubsan_checks.hpp"

namespace flagcost::audit::ubsan_overflow {

void scan(const Body& body, SiteCounter& sites) {
  count_ubsan_checks(body, sites,
                     {{binary::Check::add_overflow, "add_overflow"},
                      {binary::Check::sub_overflow, "sub_overflow"},
                      {binary::Check::mul_overflow, "mul_overflow"},
                      {binary::Check::negate_overflow, "negate_overflow"}});
}

extern const Mitigation mitigation{
    .name = "ubsan-overflow",
    .description = "Signed arithmetic is checked for overflow",
    .sites = "Functions with such a check",
    .protected_by = "clang's trap for it, or a call of its handler",
    .not_proven = "As for `ubsan-bounds`. Checks of unsigned arithmetic look the same.",
    .leaves_no_gaps = true,
    .scan = scan,
    .conclude = conclude_ubsan_checks};

} // namespace flagcost::audit::ubsan_overflow
