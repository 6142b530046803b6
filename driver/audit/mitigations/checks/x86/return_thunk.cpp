#include "audit/mitigations/checks/x86/common.hpp"

namespace flagcost::audit::x86::return_thunk {

void scan(const Body& body, SiteCounter& sites) {
  for (const Transfer& exit : body.returns) {
    if (exit.route == Route::return_thunk) {
      sites.protect(body.function);
    } else if (!exit.in_thunk && !count_doubtful_thunk(body, exit, sites)) {
      sites.miss(position_of(body, exit.index),
                 "plain return; compile with -mfunction-return=thunk (gcc), or with =thunk-extern "
                 "and a thunk that traps speculation");
    }
  }
}

extern const Mitigation mitigation{.name = "return-thunk",
                                   .description =
                                       "Returns go through a thunk that traps speculation",
                                   .sites = "Returns",
                                   .protected_by = "A thunk that traps speculation, inline or not",
                                   .only_on = &architecture,
                                   .has_one_strength = true,
                                   .scan = with_instructions<scan>,
                                   .conclude = explain_unseen_thunks};

} // namespace flagcost::audit::x86::return_thunk
