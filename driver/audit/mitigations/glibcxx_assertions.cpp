#include "audit/check.hpp"
#include "audit/mitigations/common.hpp"

#include <algorithm>

namespace flagcost::audit {
namespace {

void scan_assertions(const Body& body, Tally& tally) {
  for (const Reference& use : body.references) {
    const bool fails_assertion = use.name.starts_with("_ZSt21__glibcxx_assert_fail") ||
                                 use.name.starts_with("_ZSt20__replacement_assert");
    if (fails_assertion && body.function->origin != Origin::plt) {
      tally.protect(body.function);
    }
  }
}

void judge_assertions(const Survey& survey, Tally& tally) {
  if (lacks_callee_names(survey, tally)) {
    return;
  }
  const auto is_libstdcxx = [](const std::string& name) { return name.starts_with("libstdc++"); };
  if (tally.in_scope().protected_sites > 0) {
    tally.note = "assertions are present; an object built without them would leave no trace";
  } else if (survey.binary.has_cxx_code ||
             std::ranges::any_of(survey.binary.needed, is_libstdcxx)) {
    tally.unverifiable = true;
    tally.note = "no assertion is present, but the code may use nothing that has one";
  }
}

} // namespace

const Check checks::glibcxx_assertions{"glibcxx-assertions", scan_assertions, judge_assertions};

} // namespace flagcost::audit
