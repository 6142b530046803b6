#include "audit/mitigations/checks/exposed_frame.hpp"

namespace flagcost::audit::safe_stack {

bool uses_unsafe_stack(const Body& body) {
  constexpr std::string_view pointer = "__safestack_unsafe_stack_ptr";
  // In an executable, the linker has replaced the name by the variable's offset.
  const auto& variables = body.binary->thread_variables;
  const auto variable = variables.find(pointer);
  return std::ranges::count(body.references, pointer, &binary::SymbolUse::name) > 0 ||
         (variable != variables.end() &&
          std::ranges::count(body.thread_offsets, variable->second) > 0);
}

void scan(const Body& body, SiteCounter& sites) {
  if (uses_unsafe_stack(body)) {
    sites.protect(body.function);
  } else if (const ExposedFrame frame = find_exposed_frame(body); frame.passed) {
    sites.miss({body.function, *frame.passed},
               "passes on an address in the ordinary stack; compile, and not "
               "only link, with clang's -fsanitize=safe-stack");
  } else if (frame.certain || frame.likely) {
    ++sites.counts_for(body.function).hints;
  }
}

extern const Mitigation mitigation{
    .name = "safe-stack",
    .description = "Variables whose address is taken live on a separate stack",
    .sites = "Functions that use the unsafe stack, and those that "
             "pass on an address in the ordinary one",
    .protected_by = "Use of the unsafe stack",
    .doubt_if_only_hints =
        "no function uses the unsafe stack, and the code does not show whether any needs it",
    .scan = scan};

} // namespace flagcost::audit::safe_stack
