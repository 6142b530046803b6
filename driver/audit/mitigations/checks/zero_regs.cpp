#include "audit/mitigations/scan.hpp"

namespace flagcost::audit::zero_regs {

void scan(const Body& body, SiteCounter& sites) {
  // gcc leaves main alone, and clang spares every register that a tail call might need.
  const bool exempt =
      body.function->is_main || (body.binary->has_clang_code && body.has_tail_calls);
  for (const binary::Return& exit : body.own_returns) {
    if (exit.clears_scratch_registers) {
      sites.protect(body.function);
    } else if (body.uses_scratch_registers && exempt) {
      ++sites.counts_for(body.function).hints;
    } else if (body.uses_scratch_registers) {
      sites.miss({body.function, exit.address}, "returns with values left in scratch registers; "
                                                "compile with -fzero-call-used-regs=used-gpr");
    }
  }
}

extern const Mitigation mitigation{
    .name = "zero-regs",
    .description = "Functions clear scratch registers before they return",
    .sites = "Returns of functions that write a scratch register",
    .protected_by = "Clearing such a register before it",
    .not_proven = "Which registers; `main` and clang's functions with tail calls are exempt",
    .doubt_if_only_hints = "only functions that compilers exempt use scratch registers",
    .scan = scan};

} // namespace flagcost::audit::zero_regs
