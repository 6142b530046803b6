#include "audit/check.hpp"
#include "audit/mitigations/common.hpp"

#include <algorithm>

namespace flagcost::audit {
namespace {

constexpr std::string_view unsafe_stack_pointer = "__safestack_unsafe_stack_ptr";

bool uses_unsafe_stack(const Body& body) {
  if (std::ranges::find(body.references, unsafe_stack_pointer, &Reference::name) !=
      body.references.end()) {
    return true;
  }
  // In an executable, the linker has replaced the name by an offset from the thread pointer.
  const auto variable = body.binary->tls.find(unsafe_stack_pointer);
  if (variable == body.binary->tls.end()) {
    return false;
  }
  const auto has_offset = [offset = variable->second](const Instruction& one) {
    return one.thread_local_memory ? one.displacement == offset
                                   : one.op == Op::mov && one.immediate == offset;
  };
  return std::ranges::any_of(body.code, has_offset) &&
         std::ranges::any_of(body.code, &Instruction::thread_local_memory);
}

// The sites are the functions that use the unsafe stack, and those that certainly should.
void scan_unsafe_stack(const Body& body, Tally& tally) {
  if (uses_unsafe_stack(body)) {
    tally.protect(body.function);
  } else if (const auto call = exposing_call(body)) {
    tally.miss(place_of(body, *call),
               "passes on an address in the ordinary stack; compile, and not "
               "only link, with clang's -fsanitize=safe-stack");
  } else if (body.stack.addresses_frame) {
    tally.add_hints(body.function);
  }
}

void judge_unsafe_stack(const Survey& /*survey*/, Tally& tally) {
  doubt_if_only_hints(tally, "no function uses the unsafe stack, but none certainly needs it");
}

} // namespace

const Check checks::safe_stack{"safe-stack", scan_unsafe_stack, judge_unsafe_stack};

} // namespace flagcost::audit
