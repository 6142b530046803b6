#include "audit/mitigations/checks/checked_calls.hpp"

namespace flagcost::audit::fortify {

void scan(const Body& body, SiteCounter& sites) {
  count_checked_calls(body, sites, FortifyLevel::formats);
}

void conclude(const FileScan& file, SiteCounter& sites) {
  check_other_uses(file, sites, FortifyLevel::formats);
  const auto imports = [&](std::string_view end) {
    return std::ranges::any_of(std::views::values(file.binary.imports),
                               [&](std::string_view name) { return name.ends_with(end); });
  };
  if (!imports("_printf_chk") && !imports("fprintf_chk") && !file.binary.is_static() &&
      file.sites_of("fortify-1")->in_scope().unprotected_sites == 0) {
    sites.cause = "buffers are checked and formats are not, as with -D_FORTIFY_SOURCE=1";
  }
}

extern const Mitigation mitigation{
    .name = "fortify",
    .description = "Calls of the C library check buffers and format strings (level 2 or 3)",
    .sites = "Calls of glibc's `__*_chk`, and the plain calls that level 2 replaces: the `printf` "
             "family, `longjmp`, and writes of an untested length to a local buffer",
    .protected_by = "The checked function; with musl, a test in its function that leads to a trap",
    .not_proven = "With musl, that the trap belongs to that call. See the "
                  "[scores](#how-often-the-heuristic-checks-err).",
    .needs = Needs::callee_names,
    .doubt_if_only_hints = "no call is checked, and the code does not show whether any could be",
    .draws_on = {"fortify-1"},
    .scan = scan,
    .conclude = conclude};

} // namespace flagcost::audit::fortify
