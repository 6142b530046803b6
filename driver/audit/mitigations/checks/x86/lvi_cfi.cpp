#include "audit/mitigations/checks/x86/common.hpp"

namespace flagcost::audit::x86::lvi_cfi {

void scan(const Body& body, SiteCounter& sites) {
  count_fenced_transfers(body, sites, Proof::deliberate);
}

extern const Mitigation mitigation{.name = "lvi-cfi",
                                   .description =
                                       "Returns and indirect branches resist load value injection",
                                   .sites = "Returns, indirect branches",
                                   .protected_by = "Their fenced forms",
                                   .only_on = &architecture,
                                   .hardens_indirect_calls = true,
                                   .scan = with_instructions<scan>,
                                   .conclude = explain_unseen_thunks};

} // namespace flagcost::audit::x86::lvi_cfi
