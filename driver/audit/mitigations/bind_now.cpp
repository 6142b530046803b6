#include "audit/check.hpp"
#include "audit/mitigations/common.hpp"

namespace flagcost::audit {
namespace {

void judge_binding(const Survey& survey, Tally& tally) {
  if (!left_to_linker(survey, tally) && !survey.binary.is_static()) {
    tally_property(tally, survey.binary.bind_now,
                   "symbols are bound lazily; link with -Wl,-z,now and no -z lazy after it");
  }
}

} // namespace

const Check checks::bind_now{"bind-now", nullptr, judge_binding};

} // namespace flagcost::audit
