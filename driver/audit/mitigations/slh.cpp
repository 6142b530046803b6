#include "audit/check.hpp"
#include "audit/mitigations/common.hpp"
#include "audit/x86/idioms.hpp"

namespace flagcost::audit {
namespace {

// The sites are the functions that clang would harden: those with a condition or a load through a
// pointer, and a way to pass the state on.
void scan_speculation_state(const Body& body, Tally& tally) {
  if (body.is_thunk || body.function->fragment || body.function->origin == Origin::plt) {
    return;
  }
  bool needs_hardening = false;
  for (std::size_t i = 0; i < body.code.size(); ++i) {
    const Instruction& instruction = body.code[i];
    if (instruction.op == Op::bit_or && merges_speculation_state(body.code, i)) {
      tally.protect(body.function);
      return;
    }
    needs_hardening = needs_hardening || instruction.op == Op::conditional_jump ||
                      loads_through_pointer(instruction);
  }
  if (needs_hardening && (body.has_calls || body.has_tail_calls || !body.returns.empty())) {
    tally.miss(place_of(body),
               "tracks no speculation state; compile with clang's -mspeculative-load-hardening");
  }
}

} // namespace

const Check checks::slh{"slh", scan_speculation_state};

} // namespace flagcost::audit
