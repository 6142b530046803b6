#include "audit/check.hpp"
#include "audit/mitigations/common.hpp"
#include "audit/x86/idioms.hpp"

namespace flagcost::audit {
namespace {

void list_side_effects(const Body& body, Tally& tally) {
  for (std::size_t i = 0; i < body.code.size(); ++i) {
    if (has_side_effect(body.code, i) && !fence_precedes(body.code, i)) {
      tally.miss(place_of(body, i),
                 "memory access or branch without a fence before it; compile with clang's -mseses");
    }
  }
}

void scan_side_effects(const Body& body, Tally& tally) {
  if (body.is_thunk) {
    return;
  }
  std::uint64_t sites = 0;
  std::uint64_t fenced = 0;
  for (std::size_t i = 0; i < body.code.size(); ++i) {
    const unsigned site = has_side_effect(body.code, i) ? 1 : 0;
    sites += site;
    fenced += fence_precedes(body.code, i) ? site : 0;
  }
  if (tally.keeps_misses()) {
    list_side_effects(body, tally);
  } else {
    tally.count_misses(body.function, sites - fenced);
  }
  // The flag also rewrites returns, which tells its fences from any others.
  const bool rewritten = !body.returns.empty() && body.returns.front().route == Route::popped;
  tally.protect(body.function, deliberate_if(fenced == sites && rewritten), fenced);
}

} // namespace

const Check checks::seses{"seses", scan_side_effects};

} // namespace flagcost::audit
