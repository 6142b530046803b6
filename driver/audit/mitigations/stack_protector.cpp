#include "audit/scan.hpp"

namespace flagcost::audit::stack_protector {

// A function without a canary is a site only if -fstack-protector-strong would certainly give it
// one.
void scan(const Body& body, SiteCounter& sites) {
  if (body.function->is_cold_part) {
    return;
  }
  if (body.has_canary) {
    sites.protect(body.function);
  } else if (const auto call = body.exposing_call()) {
    sites.miss({body.function, *call},
               "passes on the address of a local variable but has no canary; "
               "compile with -fstack-protector-strong as the last such flag");
  } else if (body.stack.addresses_frame) {
    ++sites.counts_for(body.function).hints;
  }
}

extern const Mitigation mitigation{
    .name = "stack-protector",
    .description = "A canary guards the return address",
    .sites = "Functions with a canary, and those that pass a local variable's address to a call",
    .protected_by = "A read of the canary",
    .not_proven =
        "The level. The yardstick is `-fstack-protector-strong`, so plain `-fstack-protector` is "
        "often `partial`. An array that never leaves its function is not seen to need a canary.",
    .doubt_if_only_hints =
        "no function has a canary, and the code does not show whether any needs one",
    .scan = scan};

} // namespace flagcost::audit::stack_protector
