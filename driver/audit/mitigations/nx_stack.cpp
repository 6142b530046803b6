#include "audit/check.hpp"
#include "audit/mitigations/common.hpp"

namespace flagcost::audit {
namespace {

void judge_stack_permissions(const Survey& survey, Tally& tally) {
  for (const Unit& unit : survey.binary.units) {
    tally_property(
        tally, !unit.executable_stack,
        "the stack is not marked as non-executable; give assembly files a .note.GNU-stack "
        "section, or link with -Wl,-z,noexecstack",
        unit.member);
  }
}

} // namespace

const Check checks::nx_stack{"nx-stack", nullptr, judge_stack_permissions};

} // namespace flagcost::audit
