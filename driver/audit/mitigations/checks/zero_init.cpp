#include "audit/mitigations/scan.hpp"

namespace flagcost::audit::zero_init {

void conclude(const FileScan& /*file*/, SiteCounter& sites) {
  sites.cannot_verify("its stores look like any others");
}

extern const Mitigation mitigation{
    .name = "zero-init",
    .description = "Local variables start as zero",
    .sites = "None",
    .not_proven = "Anything: its stores look like any others, so it is always `unverifiable`.",
    .conclude = conclude};

} // namespace flagcost::audit::zero_init
