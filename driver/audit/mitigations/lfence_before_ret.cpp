#include "audit/check.hpp"
#include "audit/mitigations/common.hpp"
#include "audit/x86/idioms.hpp"

namespace flagcost::audit {
namespace {

void scan_return_fences(const Body& body, Tally& tally) {
  for (const Transfer& exit : body.returns) {
    if (!exit.is_instruction()) {
      continue; // the return in the thunk is the site
    }
    if (exit.route == Route::popped || is_fenced_return(body.code, exit.index)) {
      tally.protect(body.function);
    } else {
      tally.miss(place_of(body, exit.index),
                 "return without a fence; assemble with -Wa,-mlfence-before-ret=shl");
    }
  }
}

} // namespace

const Check checks::lfence_before_ret{"lfence-before-ret", scan_return_fences};

} // namespace flagcost::audit
