#include "audit/check.hpp"
#include "audit/mitigations/common.hpp"

namespace flagcost::audit {
namespace {

// Each image has two sites, its marks for IBT and for the shadow stack. The linker can be made to
// set a mark that the code does not live up to, and then the mark does not count.
void judge_cet_marks(const Survey& survey, Tally& tally) {
  const Counts pads = survey.tally_of(checks::ibt).of(Origin::program);
  const bool lacks_pads = pads.protected_sites == 0 && pads.unprotected_sites > 0;
  const bool has_thunks = survey.tally_of(checks::retpoline).of(Origin::program).proofs > 0 ||
                          survey.tally_of(checks::return_thunk).of(Origin::program).proofs > 0;
  for (const Unit& unit : survey.binary.units) {
    tally_property(tally, unit.marked_ibt && !lacks_pads,
                   unit.marked_ibt
                       ? "marked for IBT, but the code has no endbr64; compile with -fcf-protection"
                       : "not marked for IBT; every object needs -fcf-protection, start-up files "
                         "too, and -Wl,-z,cet-report=warning names those without",
                   unit.member);
    tally_property(
        tally, unit.marked_shadow_stack && !has_thunks,
        unit.marked_shadow_stack
            ? "marked for the shadow stack, but its thunks change return addresses; use "
              "-fcf-protection=branch or drop the thunks"
            : "not marked for the shadow stack; every object needs -fcf-protection=full, "
              "start-up files too",
        unit.member);
  }
}

} // namespace

const Check checks::cet_note{"cet-note", nullptr, judge_cet_marks};

} // namespace flagcost::audit
