#include "audit/mitigations/checks/x86/common.hpp"

namespace flagcost::audit::x86 {

bool count_doubtful_thunk(const Body& body, const Transfer& transfer, SiteCounter& sites) {
  if (transfer.route == Route::bare_thunk) {
    sites.miss(position_of(body, transfer.index),
               "its thunk is a bare indirect jump; link a thunk that stops speculation");
  } else if (transfer.route == Route::disguised) {
    sites.miss(position_of(body, transfer.index),
               "jumps by way of ret, but nothing traps speculation; a retpoline needs a loop of "
               "pause and lfence after its call");
  } else if (transfer.route == Route::imported_thunk) {
    sites.miss(position_of(body, transfer.index),
               "its thunk is reached through the PLT, by an unprotected jump; link the thunk into "
               "this file with hidden visibility");
  } else if (transfer.route == Route::unseen_thunk) {
    ++sites.counts_for(body.function).undecided_sites;
  }
  return transfer.route >= Route::bare_thunk;
}

void explain_unseen_thunks(const FileScan& /*file*/, SiteCounter& sites) {
  if (const std::uint64_t count = sites.in_scope().undecided_sites; count > 0) {
    sites.note = "the thunks of " + counted(count, "site") +
                 " are not in this file; audit the linked program";
  }
}

void count_fenced_transfers(const Body& body, SiteCounter& sites, Proof proof) {
  for (const Transfer& branch : body.branches) {
    if (branch.in_thunk || count_doubtful_thunk(body, branch, sites)) {
      continue;
    }
    if (branch.route == Route::lfence_thunk) {
      sites.protect(body.function, proof);
    } else if (branch.route == Route::plain && fence_precedes(body.code, branch.index)) {
      sites.protect(body.function, Proof::incidental);
    } else {
      sites.miss(position_of(body, branch.index),
                 "indirect branch without a fence; compile with clang's -mlvi-cfi, which misses "
                 "assembly and target_clones");
    }
  }
  for (const Transfer& exit : body.returns) {
    if (exit.route == Route::popped || is_fenced_return(body.code, exit.index)) {
      sites.protect(body.function, proof);
    } else {
      sites.miss(position_of(body, exit.index),
                 "return without a fence; compile with clang's -mlvi-cfi, and assembly with -mllvm "
                 "-x86-experimental-lvi-inline-asm-hardening");
    }
  }
}

} // namespace flagcost::audit::x86
