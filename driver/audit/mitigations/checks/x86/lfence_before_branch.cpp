#include "audit/mitigations/checks/x86/common.hpp"

namespace flagcost::audit::x86::lfence_before_branch {

constexpr std::string_view unfenced_branch =
    "indirect branch without a fence; assemble with -Wa,-mlfence-before-indirect-branch=all";

void scan(const Body& body, SiteCounter& sites) {
  for (const Transfer& branch : body.branches) {
    const Position position = position_of(body, branch.index);
    if (branch.route == Route::lfence_thunk) {
      ++sites.counts_for(body.function).proofs;
    } else if (branch.route == Route::memory) {
      sites.miss(position,
                 "branch through memory: gas only warns; add gcc's -mindirect-branch-register");
    } else if (branch.route != Route::plain) {
      continue;
    } else if (fence_precedes(body.code, branch.index)) {
      // A thunk that was linked in does not show that the flag was used. An ordinary function that
      // only jumps to its argument does.
      const bool ordinary = !body.function->size_is_inferred &&
                            !names_branch_thunk(body.function->name) &&
                            has(argument_registers, body.code[branch.index].source);
      sites.protect(body.function, deliberate_if(!body.is_thunk || ordinary));
    } else if (body.loads == 0) {
      sites.deferred.push_back(position);
    } else if (body.fenced_loads == body.loads) {
      // With every load fenced the register is safe, and gas leaves out the second fence.
      sites.protect(body.function);
    } else {
      sites.miss(position, unfenced_branch);
    }
  }
  for (const Transfer& exit : body.returns) {
    if (exit.route == Route::popped) {
      sites.protect(body.function);
    }
  }
}

// In a function without loads the target comes from the caller, so the rest of the code decides.
void conclude(const FileScan& file, SiteCounter& sites) {
  for (const Position& position : sites.deferred) {
    const Counts loads = file.sites_of("lfence-after-load")->of(position.function->owner);
    if (loads.proofs == 0) {
      sites.miss(position, unfenced_branch);
    } else if (loads.unprotected_sites == 0) {
      sites.protect(position.function);
    } else {
      ++sites.counts_for(position.function).undecided_sites;
    }
  }
  if (const std::uint64_t count = sites.in_scope().undecided_sites; count > 0) {
    sites.note = "the targets of " + counted(count, "site") +
                 " are loaded by callers, and only some loads are fenced";
  }
}

extern const Mitigation mitigation{
    .name = "lfence-before-branch",
    .description = "A fence before every indirect call and jump",
    .sites = "Indirect calls and jumps",
    .protected_by = "`lfence` before a branch through a register, or fences after all loads of its "
                    "function, where gas omits it",
    .not_proven = "A branch through memory never counts as protected.",
    .only_on = &architecture,
    .draws_on = {"lfence-after-load"},
    .hardens_indirect_calls = true,
    .changes_only_branches = true,
    .scan = with_instructions<scan>,
    .conclude = conclude};

} // namespace flagcost::audit::x86::lfence_before_branch
