#include "audit/check.hpp"
#include "audit/mitigations/common.hpp"
#include "audit/x86/idioms.hpp"

#include <algorithm>

namespace flagcost::audit {
namespace {

bool has_cfi_check(const Body& body) {
  return std::ranges::any_of(body.code, is_cfi_trap) ||
         std::ranges::any_of(body.references, [](const Reference& use) {
           return use.name.starts_with("__ubsan_handle_cfi_check_fail") ||
                  use.name.starts_with("__cfi_slowpath");
         });
}

// The sites are functions, since one check may serve several calls or lie far ahead of them.
void scan_cfi_checks(const Body& body, Tally& tally) {
  if (body.is_thunk || body.function->origin == Origin::plt) {
    return;
  }
  if (has_cfi_check(body)) {
    tally.protect(body.function);
    return;
  }
  for (const Transfer& branch : body.branches) {
    const bool through_got =
        branch.route == Route::memory && !body.name_used_at(branch.index).empty();
    if (through_got || is_switch_jump(body.code, branch.index)) {
      continue;
    }
    if (body.code[branch.index].is_call()) {
      tally.miss(place_of(body, branch.index),
                 "unchecked indirect call; compile and link with clang's -flto -fvisibility=hidden "
                 "-fsanitize=cfi, which exempts the standard library's classes");
      return;
    }
    tally.add_hints(body.function);
  }
}

void judge_cfi_checks(const Survey& /*survey*/, Tally& tally) {
  doubt_if_only_hints(tally, "nothing is checked, but its indirect jumps may not be calls");
}

} // namespace

const Check checks::cfi{"cfi", scan_cfi_checks, judge_cfi_checks};

} // namespace flagcost::audit
