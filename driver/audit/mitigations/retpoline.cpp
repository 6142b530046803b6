#include "audit/check.hpp"
#include "audit/mitigations/common.hpp"

namespace flagcost::audit {
namespace {

std::string_view missing_retpoline(const Body& body, const Transfer& branch) {
  if (body.function->origin == Origin::plt) {
    return "PLT stub; link with -fuse-ld=lld -Wl,-z,retpolineplt, or compile with -fno-plt";
  }
  if (branch.route == Route::lfence_thunk) {
    return "its thunk is an lfence and a jump, not a retpoline; link retpoline thunks";
  }
  if (body.name_used_at(branch.index) == "__tls_get_addr") {
    return "compilers leave the call for thread-local storage alone; use -ftls-model=initial-exec "
           "or a protected PLT";
  }
  return "plain indirect branch; compile with -mindirect-branch=thunk (gcc) or -mretpoline "
         "(clang), "
         "and in assembly call the thunk";
}

void scan_retpolines(const Body& body, Tally& tally) {
  for (const Transfer& branch : body.branches) {
    if (branch.route == Route::retpoline) {
      tally.protect(body.function);
    } else if (!branch.in_thunk && !tally_doubtful_thunk(body, branch, tally)) {
      tally.miss(place_of(body, branch.index), missing_retpoline(body, branch));
    }
  }
  for (const Transfer& exit : body.returns) {
    if (exit.route == Route::popped) {
      tally.miss(place_of(body, exit.index),
                 "-mlvi-cfi turns returns into indirect jumps; it excludes retpolines");
    }
  }
}

} // namespace

const Check checks::retpoline{"retpoline", scan_retpolines, explain_unseen_thunks};

} // namespace flagcost::audit
