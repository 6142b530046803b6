#include "audit/check.hpp"
#include "audit/mitigations/common.hpp"
#include "audit/x86/idioms.hpp"

#include <algorithm>

namespace flagcost::audit {
namespace {

// The sites are the functions that have a canary, and those that -fstack-protector-strong would
// certainly give one.
void scan_canaries(const Body& body, Tally& tally) {
  if (body.function->fragment) {
    return;
  }
  if (std::ranges::any_of(body.code, reads_canary)) {
    tally.protect(body.function);
  } else if (const auto call = exposing_call(body)) {
    tally.miss(place_of(body, *call),
               "passes on the address of a local variable but has no canary; "
               "compile with -fstack-protector-strong as the last such flag");
  } else if (body.stack.addresses_frame) {
    tally.add_hints(body.function);
  }
}

void judge_canaries(const Survey& /*survey*/, Tally& tally) {
  doubt_if_only_hints(tally, "no function has a canary, but none certainly needs one");
}

} // namespace

const Check checks::stack_protector{"stack-protector", scan_canaries, judge_canaries};

} // namespace flagcost::audit
