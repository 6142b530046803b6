#include "audit/mitigations/scan.hpp"

namespace flagcost::audit::stack_clash {

void scan(const Body& body, SiteCounter& sites) {
  const binary::StackUse& stack = body.stack;
  if (stack.large_step) {
    sites.miss(
        {body.function, *stack.large_step},
        "grows the stack by more than its guard at once; compile with -fstack-clash-protection");
  } else if (stack.probes) {
    sites.protect(body.function);
  } else if (stack.guard_step && body.binary->has_only_gcc_code()) { // clang would not probe it
    sites.miss({body.function, *stack.guard_step}, "grows the stack by its whole guard without a "
                                                   "probe; compile with -fstack-clash-protection");
  } else if (stack.variable_step) {
    sites.miss({body.function, *stack.variable_step},
               "grows the stack by a computed amount without probes; compile with "
               "-fstack-clash-protection");
  }
}

extern const Mitigation mitigation{.name = "stack-clash",
                                   .description = "The stack grows by one probed page at a time",
                                   .sites = "Functions whose frame grows by a variable amount, or "
                                            "by more than the guard: 4 KiB on x86-64 and "
                                            "64 KiB on AArch64",
                                   .protected_by = "Probes, and no constant step beyond the guard",
                                   .not_proven =
                                       "That a function with probes has them on every path",
                                   .scan = scan};

} // namespace flagcost::audit::stack_clash
