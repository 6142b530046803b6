#include "audit/mitigations/checks/x86/common.hpp"

namespace flagcost::audit::x86::retpoline {

std::string_view missing_retpoline(const Body& body, const Transfer& branch) {
  if (body.function->owner == Owner::plt) {
    return "PLT stub; link with -fuse-ld=lld -Wl,-z,retpolineplt, or compile with -fno-plt";
  }
  if (branch.route == Route::lfence_thunk) {
    return "its thunk is an lfence and a jump, not a retpoline; link retpoline thunks";
  }
  if (body.name_used_at(body.code[branch.index].address) == "__tls_get_addr") {
    return "compilers leave the call for thread-local storage alone; use -ftls-model=initial-exec "
           "or a protected PLT";
  }
  return "plain indirect branch; compile with -mindirect-branch=thunk (gcc) or -mretpoline "
         "(clang), and in assembly call the thunk";
}

void scan(const Body& body, SiteCounter& sites) {
  for (const Transfer& branch : body.branches) {
    if (branch.route == Route::retpoline) {
      sites.protect(body.function);
    } else if (!branch.in_thunk && !count_doubtful_thunk(body, branch, sites)) {
      sites.miss(position_of(body, branch.index), missing_retpoline(body, branch));
    }
  }
  sites.counts_for(body.function).hints += body.patched_branches;
  for (const Transfer& exit : body.returns) {
    if (exit.route == Route::popped) {
      sites.miss(position_of(body, exit.index),
                 "-mlvi-cfi turns returns into indirect jumps; it excludes retpolines");
    }
  }
}

void conclude(const FileScan& file, SiteCounter& sites) {
  explain_unseen_thunks(file, sites);
  if (const std::uint64_t patched = sites.in_scope().hints; patched > 0) {
    sites.note =
        "not counted: " + counted(patched, "indirect call") + " that the kernel replaces at boot";
  }
}

extern const Mitigation mitigation{
    .name = "retpoline",
    .description = "Indirect branches go through a thunk that traps speculation",
    .sites = "Indirect branches, thunk calls",
    .protected_by = "A thunk that traps speculation: out of line, inline or external",
    .not_proven = "The PLT, unless the scope is `all`",
    .only_on = &architecture,
    .hardens_indirect_calls = true,
    .changes_only_branches = true,
    .has_one_strength = true,
    .scan = with_instructions<scan>,
    .conclude = conclude};

} // namespace flagcost::audit::x86::retpoline
