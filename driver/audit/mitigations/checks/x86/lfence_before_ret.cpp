#include "audit/mitigations/checks/x86/common.hpp"

namespace flagcost::audit::x86::lfence_before_ret {

void scan(const Body& body, SiteCounter& sites) {
  for (const Transfer& exit : body.returns) {
    if (!exit.is_instruction()) {
      continue; // the return in the thunk is the site
    }
    if (exit.route == Route::popped || is_fenced_return(body.code, exit.index)) {
      sites.protect(body.function);
    } else {
      sites.miss(position_of(body, exit.index),
                 "return without a fence; assemble with -Wa,-mlfence-before-ret=shl");
    }
  }
}

extern const Mitigation mitigation{
    .name = "lfence-before-ret",
    .description = "A fence between loading a return address and using it",
    .sites = "Returns",
    .protected_by = "`shl`, `or` or `not` on `(%rsp)`, then `lfence`; or `pop; lfence; jmp`",
    .only_on = &architecture,
    .has_one_strength = true,
    .scan = with_instructions<scan>};

} // namespace flagcost::audit::x86::lfence_before_ret
