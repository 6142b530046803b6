#include "audit/mitigations/checks/checked_calls.hpp"

namespace flagcost::audit::fortify_1 {

void scan(const Body& body, SiteCounter& sites) {
  count_checked_calls(body, sites, FortifyLevel::buffers);
}

void conclude(const FileScan& file, SiteCounter& sites) {
  check_other_uses(file, sites, FortifyLevel::buffers);
}

extern const Mitigation mitigation{
    .name = "fortify-1",
    .description = "Calls of the C library check buffers (any level)",
    .sites = "Those of `fortify`, without the plain calls of the `printf` family",
    .protected_by = "The checked function",
    .needs = Needs::callee_names,
    .doubt_if_only_hints = "no call is checked, and the code does not show whether any could be",
    .scan = scan,
    .conclude = conclude};

} // namespace flagcost::audit::fortify_1
