#include "audit/mitigations/scan.hpp"

namespace flagcost::audit::cfi {

bool has_cfi_check(const Body& body) {
  return body.has_trap(binary::Check::cfi) ||
         std::ranges::any_of(body.references, [](const binary::SymbolUse& use) {
           return use.name.starts_with("__ubsan_handle_cfi_check_fail") ||
                  use.name.starts_with("__cfi_slowpath");
         });
}

// The sites are functions, since one check may serve several calls or lie far ahead of them.
void scan(const Body& body, SiteCounter& sites) {
  if (body.is_thunk) {
    return;
  }
  if (has_cfi_check(body)) {
    sites.protect(body.function);
    return;
  }
  for (const binary::PointerBranch& branch : body.pointer_branches) {
    if (branch.is_call) {
      sites.miss({body.function, branch.address},
                 "unchecked indirect call; compile and link with clang's -flto -fvisibility=hidden "
                 "-fsanitize=cfi, which exempts the standard library's classes");
      return;
    }
    ++sites.counts_for(body.function).hints;
  }
}

extern const Mitigation mitigation{
    .name = "cfi",
    .description = "Indirect calls check the type of their target",
    .sites = "Functions with a CFI check or an indirect call",
    .protected_by = "A CFI check",
    .not_proven = "That a function's checks cover all its calls. clang exempts the standard "
                  "library's classes, so C++ is often `partial`.",
    .doubt_if_only_hints =
        "no check was found, and the only indirect branches are jumps, which may not need one",
    .hardens_indirect_calls = true,
    .scan = scan};

} // namespace flagcost::audit::cfi
