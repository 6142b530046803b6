#include "audit/mitigations/scan.hpp"

namespace flagcost::audit::kcfi {

// A jump without a check may be a computed goto, which needs none.
void scan(const Body& body, SiteCounter& sites) {
  if (body.is_thunk) {
    return;
  }
  for (const binary::PointerBranch& branch : body.pointer_branches) {
    if (branch.has_kcfi_check) {
      sites.protect(body.function);
    } else if (branch.is_call) {
      sites.miss({body.function, branch.address},
                 "unchecked indirect call; compile with clang's -fsanitize=kcfi, which exempts "
                 "virtual calls");
    } else {
      ++sites.counts_for(body.function).hints;
    }
  }
}

extern const Mitigation mitigation{
    .name = "kcfi",
    .description = "Indirect calls check a hash of the type that lies before their target",
    .sites = "Indirect calls, and indirect jumps that have a check",
    .protected_by = "The test of the hash, with its trap",
    .not_proven = "Tail calls without a check. clang exempts virtual calls, so C++ is often "
                  "`partial` or `absent`.",
    .doubt_if_only_hints =
        "no check was found, and the only indirect branches are jumps, which may not need one",
    .hardens_indirect_calls = true,
    .scan = scan};

} // namespace flagcost::audit::kcfi
