#include "audit/mitigations/scan.hpp"

namespace flagcost::audit::strict_flex_arrays {

void conclude(const FileScan& /*file*/, SiteCounter& sites) {
  sites.cannot_verify("it only changes the sizes that other checks use");
}

extern const Mitigation mitigation{
    .name = "strict-flex-arrays",
    .description = "An array at the end of a struct has its declared size, unless that is []",
    .sites = "None",
    .not_proven = "Anything: it only changes the sizes that other checks use, so it is always "
                  "`unverifiable`.",
    .conclude = conclude};

} // namespace flagcost::audit::strict_flex_arrays
