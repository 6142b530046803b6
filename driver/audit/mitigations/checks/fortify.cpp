#include "audit/mitigations/checks/checked_calls.hpp"

namespace flagcost::audit::fortify {

void scan(const Body& body, SiteCounter& sites) {
  count_checked_calls(body, sites, FortifyLevel::formats);
}

void conclude(const FileScan& file, SiteCounter& sites) {
  check_other_uses(file, sites, FortifyLevel::formats);
  if (sites.in_scope().proofs > 0) {
    sites.note = "the code does not tell level 2 from level 3";
  }
}

extern const Mitigation mitigation{
    .name = "fortify",
    .description = "Calls of the C library check buffers and format strings (level 2 or 3)",
    .sites = "Calls of glibc's `__*_chk`, and the plain calls that level 2 replaces: the `printf` "
             "family, `longjmp`, and writes of an untested length to a local buffer",
    .protected_by = "The checked function",
    .not_proven = "Level 3. See the [scores](#how-often-the-heuristic-checks-err).",
    .needs = Needs::callee_names,
    .doubt_if_only_hints = "no call is checked, and the code does not show whether any could be",
    .scan = scan,
    .conclude = conclude};

} // namespace flagcost::audit::fortify
