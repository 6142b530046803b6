#include "audit/mitigations/scan.hpp"

namespace flagcost::audit::slh {

// The sites are the functions that clang would harden: those with a condition or a load through a
// pointer, and a way to pass the state on.
void scan(const Body& body, SiteCounter& sites) {
  if (body.is_thunk || body.function->is_cold_part) {
    return;
  }
  if (body.passes_speculation_state) {
    sites.protect(body.function);
  } else if (body.has_condition_or_pointer_load &&
             (body.has_calls || body.has_tail_calls || body.has_returns)) {
    sites.miss({body.function, body.function->address},
               "tracks no speculation state; compile with clang's -mspeculative-load-hardening");
  }
}

extern const Mitigation mitigation{
    .name = "slh",
    .description = "Speculative load hardening masks loads on mispredicted paths",
    .sites = "Functions with a condition or a load through a pointer",
    .protected_by = "Passing the speculation state on",
    .not_proven = "That each load is masked",
    .scan = scan};

} // namespace flagcost::audit::slh
