#include "audit/check.hpp"
#include "audit/mitigations/common.hpp"

namespace flagcost::audit {
namespace {

void scan_return_thunks(const Body& body, Tally& tally) {
  for (const Transfer& exit : body.returns) {
    if (exit.route == Route::retpoline) {
      tally.protect(body.function);
    } else if (!exit.in_thunk && !tally_doubtful_thunk(body, exit, tally)) {
      tally.miss(place_of(body, exit.index),
                 "plain return; compile with -mfunction-return=thunk (gcc), or with =thunk-extern "
                 "and a thunk that traps speculation");
    }
  }
}

} // namespace

const Check checks::return_thunk{"return-thunk", scan_return_thunks, explain_unseen_thunks};

} // namespace flagcost::audit
