#include "audit/mitigations/checks/x86/common.hpp"

namespace flagcost::audit::x86::lfence_thunk {

void scan(const Body& body, SiteCounter& sites) {
  for (const Transfer& branch : body.branches) {
    if (branch.route == Route::lfence_thunk) {
      sites.protect(body.function);
    } else if (!branch.in_thunk && !count_doubtful_thunk(body, branch, sites)) {
      sites.miss(position_of(body, branch.index),
                 "no lfence thunk; compile with -mindirect-branch=thunk-extern (gcc) or "
                 "-mretpoline-external-thunk (clang) and link such thunks");
    }
  }
}

extern const Mitigation mitigation{.name = "lfence-thunk",
                                   .description =
                                       "Indirect branches go through a thunk with a fence",
                                   .sites = "Indirect branches, thunk calls",
                                   .protected_by = "A thunk that is `lfence; jmp *%reg`",
                                   .only_on = &architecture,
                                   .hardens_indirect_calls = true,
                                   .changes_only_branches = true,
                                   .scan = with_instructions<scan>,
                                   .conclude = explain_unseen_thunks};

} // namespace flagcost::audit::x86::lfence_thunk
