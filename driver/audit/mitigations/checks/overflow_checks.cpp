#include "audit/mitigations/scan.hpp"

namespace flagcost::audit::overflow_checks {

void scan(const Body& body, SiteCounter& sites) {
  if (body.function->checks_overflow) {
    sites.protect(body.function);
  }
}

void conclude(const FileScan& /*file*/, SiteCounter& sites) {
  if (sites.in_scope().protected_sites > 0) {
    sites.note = "checks are present; a crate built without them would leave no trace";
  } else {
    sites.found_no_site("no check is seen, but the code may have nothing to check; compile with "
                        "-Coverflow-checks=yes");
  }
}

extern const Mitigation mitigation{
    .name = "overflow-checks",
    .description = "Rust's integer arithmetic panics if it overflows",
    .sites = "Functions in Rust with such a check",
    .protected_by = "A path to the panic for it, found by its message",
    .not_proven = "That every crate has them. Rust without any is `unverifiable`.",
    .is_only_for_rust = true,
    .leaves_no_gaps = true,
    .scan = scan,
    .conclude = conclude};

} // namespace flagcost::audit::overflow_checks
