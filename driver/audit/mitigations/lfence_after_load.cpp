#include "audit/check.hpp"
#include "audit/mitigations/common.hpp"
#include "audit/x86/idioms.hpp"

namespace flagcost::audit {
namespace {

// A fence between a load and an indirect branch may be there for the branch.
bool fences_for_loads(const Body& body) {
  for (std::size_t i = 0; i < body.code.size(); ++i) {
    if (body.code[i].load == Load::fenceable && !guards_return(body.code, i) &&
        !at(body.code, i + 2).is_indirect_branch()) {
      return true;
    }
  }
  return false;
}

void scan_loads(const Body& body, Tally& tally) {
  // The assembler fences all loads of a function or none. Other fences are the programmer's.
  tally.protect(body.function,
                deliberate_if(body.fenced_loads == body.loads && fences_for_loads(body)),
                body.fenced_loads);
  tally.protect(body.function, Proof::incidental, body.return_guards);
  tally.add_hints(body.function, body.unfenceable_loads);
  if (!tally.keeps_misses()) {
    tally.count_misses(body.function, body.loads - body.fenced_loads);
    return;
  }
  for (std::size_t i = 0; i < body.code.size(); ++i) {
    if (body.code[i].load != Load::fenceable || fence_follows(body.code, i) ||
        guards_return(body.code, i)) {
      continue;
    }
    if (body.fenced_loads > 0 && is_relaxed_tls_access(body.code, i)) {
      tally.miss(place_of(body, i), "thread-local access that the linker rewrote; compile an "
                                    "executable's code with -fPIE instead of -fPIC");
    } else {
      tally.miss(place_of(body, i), "load without a fence; assemble with "
                                    "-Wa,-mlfence-after-load=yes, under -flto also when linking");
    }
  }
}

void explain_unfenceable_loads(const Survey& /*survey*/, Tally& tally) {
  const Counts counts = tally.in_scope();
  if (counts.proofs > 0 && counts.hints > 0) {
    tally.note = "not counted: " + counted(counts.hints, "load") +
                 " that gas never fences (leave, push, cmpxchg, bt, shld)";
  }
}

} // namespace

const Check checks::lfence_after_load{"lfence-after-load", scan_loads, explain_unfenceable_loads};

} // namespace flagcost::audit
