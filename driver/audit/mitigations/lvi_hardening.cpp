#include "audit/check.hpp"
#include "audit/mitigations/common.hpp"
#include "audit/x86/idioms.hpp"

#include <algorithm>

namespace flagcost::audit {
namespace {

// clang places as few fences as cut every path from a load to a use that could leak it. The sites
// are the plainest of those paths, and those of -mlvi-cfi.
void scan_lvi_gadgets(const Body& body, Tally& tally) {
  tally_fenced_transfers(body, tally, Proof::incidental);
  for (const DependentAccess& access : dependent_accesses(body.code)) {
    if (access.fenced) {
      tally.protect(body.function, Proof::incidental);
    } else {
      tally.miss(place_of(body, access.load), "a loaded value addresses memory with no fence in "
                                              "between; compile with clang's -mlvi-hardening");
    }
  }
  const auto popped = std::ranges::count(body.returns, Route::popped, &Transfer::route);
  if (popped > 0 && std::ranges::count(body.code, Op::lfence, &Instruction::op) > popped) {
    tally.add_proof(body.function);
  }
}

void explain_lvi_gadgets(const Survey& /*survey*/, Tally& tally) {
  if (tally.in_scope().proofs > 0) {
    tally.note = "paths from a load to its use that cross a branch are not followed";
  }
}

} // namespace

const Check checks::lvi_hardening{"lvi-hardening", scan_lvi_gadgets, explain_lvi_gadgets};

} // namespace flagcost::audit
