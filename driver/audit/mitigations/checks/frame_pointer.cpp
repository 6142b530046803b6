#include "audit/mitigations/scan.hpp"

namespace flagcost::audit::frame_pointer {

// clang 14 writes __clang_call_terminate, a push and two calls, without regard to the flag.
bool is_terminate_stub(const Body& body) {
  return body.is_short_caller && body.binary->has_clang_code && body.binary->has_cxx_code;
}

// Compilers may leave leaf functions without a frame pointer, so those are no sites. Go has no flag
// for it, and only its runtime's assembly goes without.
void scan(const Body& body, SiteCounter& sites) {
  const binary::StackUse& stack = body.stack;
  if (!body.has_calls || !stack.has_frame || body.function->is_cold_part) {
    return;
  }
  if (stack.has_frame_pointer) {
    // A frame of variable size or alignment has a frame pointer under any flags, and so has one
    // with a call in the kernel's inline assembly.
    sites.protect(body.function, deliberate_if(!stack.variable_step && !stack.has_uneven_frame &&
                                               !body.binary->unwinds_by_table));
  } else if (!is_terminate_stub(body) && body.function->language != Language::go) {
    sites.miss({body.function, body.function->address},
               "sets up no frame pointer; compile with -fno-omit-frame-pointer");
  }
}

extern const Mitigation mitigation{.name = "frame-pointer",
                                   .description = "Functions keep a frame pointer",
                                   .sites = "Functions that build a frame and make a call",
                                   .protected_by = "Setting up the frame pointer",
                                   .not_proven = "Leaf functions, and assembly in Go",
                                   .scan = scan};

} // namespace flagcost::audit::frame_pointer
