#include "audit/check.hpp"
#include "audit/mitigations/common.hpp"

namespace flagcost::audit {
namespace {

void scan_lvi_transfers(const Body& body, Tally& tally) {
  tally_fenced_transfers(body, tally, Proof::deliberate);
}

} // namespace

const Check checks::lvi_cfi{"lvi-cfi", scan_lvi_transfers, explain_unseen_thunks};

} // namespace flagcost::audit
