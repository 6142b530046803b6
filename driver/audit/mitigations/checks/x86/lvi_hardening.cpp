#include "audit/mitigations/checks/x86/common.hpp"

#include <bit>

namespace flagcost::audit::x86::lvi_hardening {

// clang places as few fences as cut every path from a load to a use that could leak it. This counts
// the plainest of those paths: loads whose result addresses memory before any branch.
void count_dependent_loads(const Body& body, SiteCounter& sites) {
  const Code code = body.code;
  std::array<std::size_t, static_cast<std::size_t>(Reg::rip)> loaded_at{};
  RegSet loaded = 0;
  RegSet fenced = 0;
  for (std::size_t i = 0; i < code.size(); ++i) {
    const Instruction& instruction = code[i];
    if (instruction.is_transfer()) {
      loaded = 0;
      continue;
    }
    if (instruction.op == Op::lfence) {
      fenced = loaded;
    }
    const RegSet address = instruction.load != Load::none || instruction.stores
                               ? set_of(instruction.base, instruction.index)
                               : 0;
    for (RegSet used = loaded & address; used != 0; used &= used - 1) {
      const auto reg = static_cast<Reg>(std::countr_zero(used));
      if (has(fenced, reg)) {
        sites.protect(body.function, Proof::incidental);
      } else {
        sites.miss(position_of(body, loaded_at[static_cast<std::size_t>(reg)]),
                   "a loaded value addresses memory with no fence in between; compile with clang's "
                   "-mlvi-hardening");
      }
      loaded &= ~set_of(reg);
    }
    loaded &= ~instruction.writes;
    if (instruction.destination < Reg::rip && loads_through_pointer(instruction)) {
      loaded |= set_of(instruction.destination);
      fenced &= ~set_of(instruction.destination);
      loaded_at[static_cast<std::size_t>(instruction.destination)] = i;
    }
  }
}

void scan(const Body& body, SiteCounter& sites) {
  count_fenced_transfers(body, sites, Proof::incidental);
  count_dependent_loads(body, sites);
  // Only a fence beyond those of the returns tells this flag from -mlvi-cfi.
  const auto popped = std::ranges::count(body.returns, Route::popped, &Transfer::route);
  if (popped > 0 && std::ranges::count(body.code, Op::lfence, &Instruction::op) > popped) {
    ++sites.counts_for(body.function).proofs;
  }
}

extern const Mitigation mitigation{
    .name = "lvi-hardening",
    .description = "Fences cut the paths by which an injected value could leak",
    .sites =
        "Returns, indirect branches, and loads whose value addresses memory before the next branch",
    .protected_by = "The fenced forms, and an `lfence` between such a load and its use",
    .not_proven = "Longer paths from a load to its use",
    .only_on = &architecture,
    .note_if_proven = "paths from a load to its use that cross a branch are not followed",
    .hardens_indirect_calls = true,
    .scan = with_instructions<scan>};

} // namespace flagcost::audit::x86::lvi_hardening
