#include "audit/mitigations/indirect_targets.hpp"
#include "audit/mitigations/x86/common.hpp"

namespace flagcost::audit::x86::ibt {

void conclude(const FileScan& file, SiteCounter& sites) {
  const Binary& binary = file.binary;
  const std::vector<Address> targets = indirect_targets(file, sites);
  for (const Function& function : binary.functions) {
    if (function.is_cold_part || !std::ranges::binary_search(targets, function.address)) {
      continue;
    }
    if (reader_of(file).instruction_at(function.address).op == Op::endbr) {
      sites.protect(&function);
    } else {
      sites.miss({&function, function.address},
                 "can be called indirectly but has no endbr64; compile with -fcf-protection, under "
                 "-flto also when linking");
    }
  }
}

extern const Mitigation mitigation{.name = "ibt",
                                   .description = "Landing pads for indirect branch tracking",
                                   .sites = "Functions that are exported or whose address is taken",
                                   .protected_by = "`endbr64` first",
                                   .not_proven =
                                       "Labels inside functions; that the system enforces it",
                                   .only_on = &architecture,
                                   .scan = defer_taken_addresses,
                                   .conclude = conclude};

} // namespace flagcost::audit::x86::ibt
