#include "audit/check.hpp"
#include "audit/mitigations/common.hpp"

namespace flagcost::audit {
namespace {

void judge_relro(const Survey& survey, Tally& tally) {
  if (left_to_linker(survey, tally)) {
    return;
  }
  tally_property(tally, survey.binary.relro,
                 "relocated data stays writable; link with -Wl,-z,relro");
  if (survey.binary.relro && !survey.binary.bind_now && !survey.binary.is_static()) {
    tally.note = "without bind-now, the PLT's slots stay writable";
  }
}

} // namespace

const Check checks::relro{"relro", nullptr, judge_relro};

} // namespace flagcost::audit
