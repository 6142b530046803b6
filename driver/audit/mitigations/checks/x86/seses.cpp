#include "audit/mitigations/checks/x86/common.hpp"

namespace flagcost::audit::x86::seses {

// Matches a store, an explicit load, or the first of a run of conditional jumps. It is asked of
// every instruction, so it avoids branches.
inline bool has_side_effect(Code code, std::size_t index) {
  const Instruction& one = code[index];
  const auto bit = [](bool condition) { return static_cast<unsigned>(condition); };
  return (bit(one.stores) | (bit(one.has_memory) & bit(one.load != Load::none)) |
          (bit(one.op == Op::conditional_jump) &
           bit(at(code, index - 1).op != Op::conditional_jump))) != 0;
}

void list_side_effects(const Body& body, SiteCounter& sites) {
  for (std::size_t i = 0; i < body.code.size(); ++i) {
    if (has_side_effect(body.code, i) && !fence_precedes(body.code, i)) {
      sites.miss(position_of(body, i),
                 "memory access or branch without a fence before it; compile with clang's -mseses");
    }
  }
}

void scan(const Body& body, SiteCounter& sites) {
  if (body.is_thunk) {
    return;
  }
  std::uint64_t effects = 0;
  std::uint64_t fenced = 0;
  for (std::size_t i = 0; i < body.code.size(); ++i) {
    const unsigned site = has_side_effect(body.code, i) ? 1 : 0;
    effects += site;
    fenced += fence_precedes(body.code, i) ? site : 0;
  }
  if (sites.keeps_misses()) {
    list_side_effects(body, sites);
  } else {
    sites.counts_for(body.function).unprotected_sites += effects - fenced;
  }
  // The flag also rewrites returns, which tells its fences from any others.
  const bool rewritten = !body.returns.empty() && body.returns.front().route == Route::popped;
  sites.protect(body.function, deliberate_if(fenced == effects && rewritten), fenced);
}

extern const Mitigation mitigation{.name = "seses",
                                   .description = "Fences suppress all side effects of speculation",
                                   .sites = "Explicit loads and stores, conditional jumps",
                                   .protected_by = "`lfence` before",
                                   .only_on = &architecture,
                                   .scan = with_instructions<scan>};

} // namespace flagcost::audit::x86::seses
