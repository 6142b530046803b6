#include "audit/check.hpp"
#include "audit/mitigations/common.hpp"
#include "audit/x86/idioms.hpp"

namespace flagcost::audit {
namespace {

// The sites are loads, stores and conditional jumps. One fence serves a run of conditional jumps.
bool has_side_effect(Code code, std::size_t index) {
  const Instruction& instruction = code[index];
  if (instruction.op == Op::conditional_jump) {
    return at(code, index - 1).op != Op::conditional_jump;
  }
  return instruction.stores || (instruction.has_memory && instruction.load != Load::none);
}

void scan_side_effects(const Body& body, Tally& tally) {
  if (body.is_thunk) {
    return;
  }
  std::uint64_t fenced = 0;
  bool complete = true;
  for (std::size_t i = 0; i < body.code.size(); ++i) {
    if (!has_side_effect(body.code, i)) {
      continue;
    }
    if (fence_precedes(body.code, i)) {
      ++fenced;
    } else {
      complete = false;
      tally.miss(place_of(body, i),
                 "memory access or branch without a fence before it; compile with clang's -mseses");
    }
  }
  // The flag also rewrites returns, which tells its fences from any others.
  const bool rewritten = !body.returns.empty() && body.returns.front().route == Route::popped;
  tally.protect(body.function, deliberate_if(complete && rewritten), fenced);
}

} // namespace

const Check checks::seses{"seses", scan_side_effects};

} // namespace flagcost::audit
