#include "audit/mitigations/common.hpp"

#include "audit/x86/idioms.hpp"

#include <algorithm>

namespace flagcost::audit {

bool tally_doubtful_thunk(const Body& body, const Transfer& transfer, Tally& tally) {
  if (transfer.route == Route::bare_thunk) {
    tally.miss(place_of(body, transfer.index),
               "its thunk is a bare indirect jump; link a thunk that stops speculation");
  } else if (transfer.route == Route::disguised) {
    tally.miss(place_of(body, transfer.index),
               "jumps by way of ret, but nothing traps speculation; a retpoline needs a loop of "
               "pause and lfence after its call");
  } else if (transfer.route == Route::imported_thunk) {
    tally.miss(place_of(body, transfer.index),
               "its thunk is reached through the PLT, by an unprotected jump; link the thunk into "
               "this file with hidden visibility");
  } else if (transfer.route == Route::unseen_thunk) {
    tally.leave_undecided(body.function);
  }
  return transfer.route >= Route::bare_thunk;
}

void explain_unseen_thunks(const Survey& /*survey*/, Tally& tally) {
  if (const std::uint64_t sites = tally.in_scope().undecided_sites; sites > 0) {
    tally.note = "the thunks of " + counted(sites, "site") +
                 " are not in this file; audit the linked program";
  }
}

void tally_fenced_transfers(const Body& body, Tally& tally, Proof proof) {
  for (const Transfer& branch : body.branches) {
    if (branch.in_thunk || tally_doubtful_thunk(body, branch, tally)) {
      continue;
    }
    if (branch.route == Route::lfence_thunk) {
      tally.protect(body.function, proof);
    } else if (branch.route == Route::plain && fence_precedes(body.code, branch.index)) {
      tally.protect(body.function, Proof::incidental);
    } else {
      tally.miss(place_of(body, branch.index),
                 "indirect branch without a fence; compile with clang's -mlvi-cfi, which misses "
                 "assembly and target_clones");
    }
  }
  for (const Transfer& exit : body.returns) {
    if (exit.route == Route::popped || is_fenced_return(body.code, exit.index)) {
      tally.protect(body.function, proof);
    } else {
      tally.miss(place_of(body, exit.index),
                 "return without a fence; compile with clang's -mlvi-cfi, and assembly with -mllvm "
                 "-x86-experimental-lvi-inline-asm-hardening");
    }
  }
}

std::optional<std::size_t> exposing_call(const Body& body) {
  // Compilers call these by themselves, on temporaries that no variable stands for.
  constexpr auto generated =
      std::to_array<std::string_view>({"memcpy", "memmove", "memset", "sincos", "sincosf",
                                       "sincosl", "__divmodti4", "__udivmodti4"});
  if (body.function->fragment || body.returns.empty()) {
    return std::nullopt;
  }
  for (const Escape& escape : body.stack.escapes) {
    // gcc gives no canary for taking the address of a parameter.
    if (!escape.may_be_parameter &&
        std::ranges::find(generated, body.name_used_at(escape.call)) == generated.end()) {
      return escape.call;
    }
  }
  return std::nullopt;
}

void doubt_if_only_hints(Tally& tally, std::string_view reason) {
  const Counts counts = tally.in_scope();
  if (counts.total() == 0 && counts.hints > 0) {
    tally.unverifiable = true;
    tally.note = reason;
  }
}

bool left_to_linker(const Survey& survey, Tally& tally) {
  if (!survey.binary.is_linked()) {
    tally.unverifiable = true;
    tally.note = "the linker decides this; audit the linked program";
  }
  return tally.unverifiable;
}

bool lacks_callee_names(const Survey& survey, Tally& tally) {
  if (survey.binary.is_static() && survey.binary.stripped) {
    tally.unverifiable = true;
    tally.note = "a stripped static file does not name the functions it calls; audit it unstripped";
  }
  return tally.unverifiable;
}

void tally_property(Tally& tally, bool holds, std::string_view reason, std::string_view member) {
  if (holds) {
    tally.protect(nullptr);
  } else {
    tally.miss({.label = member}, reason);
  }
}

} // namespace flagcost::audit
