#include "audit/check.hpp"
#include "audit/mitigations/common.hpp"

namespace flagcost::audit {
namespace {

// clang 14 writes __clang_call_terminate, a push and two calls, without regard to the flag.
bool is_terminate_stub(const Body& body) {
  return body.code.size() <= 4 && body.code.back().is_call() && body.binary->has_clang_code &&
         body.binary->has_cxx_code;
}

// The sites are the functions that build a frame and call another. Compilers may leave leaves
// alone.
void scan_frame_pointers(const Body& body, Tally& tally) {
  const StackUse& stack = body.stack;
  if (!body.has_calls || !stack.has_frame || body.function->fragment ||
      body.function->origin == Origin::plt) {
    return;
  }
  if (stack.has_frame_pointer) {
    // A frame of variable size or alignment has a frame pointer under any flags.
    tally.protect(body.function, deliberate_if(!stack.variable_step && !stack.has_uneven_frame));
  } else if (!is_terminate_stub(body)) {
    tally.miss(place_of(body), "sets up no frame pointer; compile with -fno-omit-frame-pointer");
  }
}

} // namespace

const Check checks::frame_pointer{"frame-pointer", scan_frame_pointers};

} // namespace flagcost::audit
