#include "audit/check.hpp"
#include "audit/mitigations/common.hpp"

namespace flagcost::audit {
namespace {

void judge_position_independence(const Survey& survey, Tally& tally) {
  if (!left_to_linker(survey, tally) && survey.binary.kind == FileKind::executable) {
    tally_property(tally, !survey.binary.fixed_addresses,
                   "is loaded at a fixed address; compile with -fPIE and link with -pie");
  }
}

} // namespace

const Check checks::pie{"pie", nullptr, judge_position_independence};

} // namespace flagcost::audit
