#include "audit/scan.hpp"

namespace flagcost::audit::fortify {

// A plain call usually proves nothing: it stays when the compiler does not know the buffer's size,
// or knows that it is enough. But level 2 replaces every printf and fprintf, and a string copy of
// unknown length into a local array.
bool is_always_fortified(const Body& body, const binary::SymbolUse& call) {
  // For clang, glibc can redirect variadic functions only by macros, which it omits in C++.
  const bool variadic = !body.binary->has_clang_code || !body.binary->has_cxx_code;
  if (call.name == "printf" || call.name == "fprintf") {
    return variadic;
  }
  if (call.name != "strcpy" && call.name != "strcat" && call.name != "gets") {
    return false;
  }
  const auto& escapes = body.stack.escapes;
  const auto escape = std::ranges::lower_bound(escapes, call.address, {}, &binary::Escape::call);
  return escape != escapes.end() && escape->call == call.address && escape->as_first_argument &&
         !body.stack.variable_step;
}

void scan(const Body& body, SiteCounter& sites) {
  if (body.function->owner == Owner::plt) {
    return;
  }
  for (const binary::SymbolUse& use : body.references) {
    if (use.name.starts_with("__") && (use.name.ends_with("_chk") || use.name == "__fdelt_warn")) {
      sites.protect(body.function);
    } else if (use.is_branch && is_always_fortified(body, use)) {
      sites.miss({body.function, use.address},
                 "unchecked call that would be checked; compile with -O1 or more and "
                 "-D_FORTIFY_SOURCE=2 or 3, with no -U after it");
    } else {
      ++sites.counts_for(body.function).hints;
    }
  }
}

extern const Mitigation mitigation{
    .name = "fortify",
    .description = "Calls of the C library check the sizes of buffers",
    .sites = "Calls of `__*_chk`, and the plain calls that level 2 replaces: `printf`, `fprintf`, "
             "and string copies into the frame",
    .protected_by = "The checked function",
    .not_proven = "The level; other calls; an unfortified object that makes none of these calls",
    .needs = Needs::callee_names,
    .doubt_if_only_hints = "no call is checked, and the code does not show whether any could be",
    .note_if_proven =
        "the code shows neither the level nor which other calls could have been checked",
    .scan = scan};

} // namespace flagcost::audit::fortify
