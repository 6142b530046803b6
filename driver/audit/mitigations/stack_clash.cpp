#include "audit/check.hpp"
#include "audit/mitigations/common.hpp"

namespace flagcost::audit {
namespace {

// The sites are the functions whose frame can grow by more than a page.
void scan_stack_steps(const Body& body, Tally& tally) {
  const StackUse& stack = body.stack;
  if (stack.large_step) {
    tally.miss(
        place_of(body, *stack.large_step),
        "grows the stack by more than a page at once; compile with -fstack-clash-protection");
  } else if (stack.probes) {
    tally.protect(body.function);
  } else if (stack.variable_step) {
    tally.miss(place_of(body, *stack.variable_step),
               "grows the stack by a variable amount without probes; compile with "
               "-fstack-clash-protection");
  }
}

} // namespace

const Check checks::stack_clash{"stack-clash", scan_stack_steps};

} // namespace flagcost::audit
