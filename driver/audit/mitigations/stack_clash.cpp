#include "audit/scan.hpp"

namespace flagcost::audit::stack_clash {

void scan(const Body& body, SiteCounter& sites) {
  const binary::StackUse& stack = body.stack;
  if (stack.large_step) {
    sites.miss(
        {body.function, *stack.large_step},
        "grows the stack by more than a page at once; compile with -fstack-clash-protection");
  } else if (stack.probes) {
    sites.protect(body.function);
  } else if (stack.variable_step) {
    sites.miss({body.function, *stack.variable_step},
               "grows the stack by a variable amount without probes; compile with "
               "-fstack-clash-protection");
  }
}

extern const Mitigation mitigation{
    .name = "stack-clash",
    .description = "The stack grows by one probed page at a time",
    .sites = "Functions whose frame grows by over a page or by a variable amount",
    .protected_by = "Probes, and no constant step of over a page",
    .not_proven = "That a function with probes has them on every path",
    .scan = scan};

} // namespace flagcost::audit::stack_clash
