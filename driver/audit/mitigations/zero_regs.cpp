#include "audit/check.hpp"
#include "audit/mitigations/common.hpp"
#include "audit/x86/idioms.hpp"

namespace flagcost::audit {
namespace {

// The sites are the returns of functions that use a scratch register.
void scan_cleared_registers(const Body& body, Tally& tally) {
  if (body.returns.empty()) {
    return;
  }
  // gcc leaves main alone, and clang spares every register that a tail call might need.
  const bool exempt =
      body.function->is_main || (body.binary->has_clang_code && body.has_tail_calls);
  const bool uses_scratch = uses_scratch_registers(body.code);
  for (const Transfer& exit : body.returns) {
    if (exit.in_thunk) {
      continue;
    }
    if (clears_scratch_registers(body.code, exit.index)) {
      tally.protect(body.function);
    } else if (uses_scratch && exempt) {
      tally.add_hints(body.function);
    } else if (uses_scratch) {
      tally.miss(place_of(body, exit.index), "returns with values left in scratch registers; "
                                             "compile with -fzero-call-used-regs=used-gpr");
    }
  }
}

void judge_cleared_registers(const Survey& /*survey*/, Tally& tally) {
  doubt_if_only_hints(tally, "only functions that compilers exempt use scratch registers");
}

} // namespace

const Check checks::zero_regs{"zero-regs", scan_cleared_registers, judge_cleared_registers};

} // namespace flagcost::audit
