#include "audit/check.hpp"
#include "audit/mitigations/common.hpp"

namespace flagcost::audit {
namespace {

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
    tally.protect(body.function, deliberate_if(!stack.variable_step && !stack.realigns));
  } else {
    tally.miss(place_of(body), "sets up no frame pointer; compile with -fno-omit-frame-pointer");
  }
}

} // namespace

const Check checks::frame_pointer{"frame-pointer", scan_frame_pointers};

} // namespace flagcost::audit
