#include "audit/check.hpp"
#include "audit/mitigations/common.hpp"

#include <algorithm>

namespace flagcost::audit {
namespace {

// A plain call usually proves nothing: it stays when the compiler does not know the buffer's size,
// or knows that it is enough. But level 2 replaces every printf and fprintf, and a string copy of
// unknown length into a local array.
bool is_always_fortified(const Body& body, const Reference& call) {
  // For clang, glibc can redirect variadic functions only by macros, which it omits in C++.
  const bool variadic = !body.binary->has_clang_code || !body.binary->has_cxx_code;
  if (call.name == "printf" || call.name == "fprintf") {
    return variadic;
  }
  if (call.name != "strcpy" && call.name != "strcat" && call.name != "gets") {
    return false;
  }
  const auto& escapes = body.stack.escapes;
  const auto escape = std::ranges::lower_bound(escapes, call.index, {}, &Escape::call);
  return escape != escapes.end() && escape->call == call.index && escape->as_first_argument &&
         !body.stack.variable_step;
}

void scan_library_calls(const Body& body, Tally& tally) {
  if (body.function->origin == Origin::plt) {
    return;
  }
  for (const Reference& use : body.references) {
    if (use.name.starts_with("__") && (use.name.ends_with("_chk") || use.name == "__fdelt_warn")) {
      tally.protect(body.function);
    } else if (body.code[use.index].is_transfer() && is_always_fortified(body, use)) {
      tally.miss(place_of(body, use.index),
                 "unchecked call that would be checked; compile with -O1 or more and "
                 "-D_FORTIFY_SOURCE=2 or 3, with no -U after it");
    } else {
      tally.add_hints(body.function);
    }
  }
}

void judge_library_calls(const Survey& survey, Tally& tally) {
  if (lacks_callee_names(survey, tally)) {
    return;
  }
  if (tally.in_scope().protected_sites > 0) {
    tally.note = "the code shows neither the level nor which other calls could have been checked";
  }
  doubt_if_only_hints(tally, "no call is checked, but none certainly would be");
}

} // namespace

const Check checks::fortify{"fortify", scan_library_calls, judge_library_calls};

} // namespace flagcost::audit
