#include "audit/check.hpp"
#include "audit/mitigations/common.hpp"

namespace flagcost::audit {
namespace {

void scan_lfence_thunks(const Body& body, Tally& tally) {
  for (const Transfer& branch : body.branches) {
    if (branch.route == Route::lfence_thunk) {
      tally.protect(body.function);
    } else if (!branch.in_thunk && !tally_doubtful_thunk(body, branch, tally)) {
      tally.miss(place_of(body, branch.index),
                 "no lfence thunk; compile with -mindirect-branch=thunk-extern (gcc) or "
                 "-mretpoline-external-thunk (clang) and link such thunks");
    }
  }
}

} // namespace

const Check checks::lfence_thunk{"lfence-thunk", scan_lfence_thunks, explain_unseen_thunks};

} // namespace flagcost::audit
