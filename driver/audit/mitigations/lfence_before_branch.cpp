#include "audit/check.hpp"
#include "audit/mitigations/common.hpp"
#include "audit/x86/idioms.hpp"

namespace flagcost::audit {
namespace {

constexpr std::string_view unfenced_branch =
    "indirect branch without a fence; assemble with -Wa,-mlfence-before-indirect-branch=all";

void scan_branch_fences(const Body& body, Tally& tally) {
  for (const Transfer& branch : body.branches) {
    const Place place = place_of(body, branch.index);
    if (branch.route == Route::lfence_thunk) {
      tally.add_proof(body.function);
    } else if (branch.route == Route::memory) {
      tally.miss(place,
                 "branch through memory: gas only warns; add gcc's -mindirect-branch-register");
    } else if (branch.route != Route::plain) {
      continue;
    } else if (fence_precedes(body.code, branch.index)) {
      // Unused thunks prove nothing, but a function that only jumps to its argument does.
      const bool ordinary = !body.function->inferred && !names_branch_thunk(body.function->name) &&
                            has(argument_registers, body.code[branch.index].source);
      tally.protect(body.function, deliberate_if(!body.is_thunk || ordinary));
    } else if (body.loads == 0) {
      tally.defer(place);
    } else if (body.fenced_loads == body.loads) {
      // With every load fenced the register is safe, and gas leaves out the second fence.
      tally.protect(body.function);
    } else {
      tally.miss(place, unfenced_branch);
    }
  }
  for (const Transfer& exit : body.returns) {
    if (exit.route == Route::popped) {
      tally.protect(body.function);
    }
  }
}

// In a function without loads the target comes from the caller, so the rest of the code decides.
void judge_branches_without_loads(const Survey& survey, Tally& tally) {
  for (const Place& place : tally.deferred()) {
    const Counts& loads = survey.tally_of(checks::lfence_after_load).of(place.function->origin);
    if (loads.proofs == 0) {
      tally.miss(place, unfenced_branch);
    } else if (loads.unprotected_sites == 0) {
      tally.protect(place.function);
    } else {
      tally.leave_undecided(place.function);
    }
  }
  if (const std::uint64_t sites = tally.in_scope().undecided_sites; sites > 0) {
    tally.note = "the targets of " + counted(sites, "site") +
                 " are loaded by callers, and only some loads are fenced";
  }
}

} // namespace

const Check checks::lfence_before_branch{"lfence-before-branch", scan_branch_fences,
                                         judge_branches_without_loads};

} // namespace flagcost::audit
