#include "audit/check.hpp"

namespace flagcost::audit {
namespace {

void judge_zeroed_locals(const Survey& /*survey*/, Tally& tally) {
  tally.unverifiable = true;
  tally.note = "its stores look like any others";
}

} // namespace

const Check checks::zero_init{"zero-init", nullptr, judge_zeroed_locals};

} // namespace flagcost::audit
