#include "audit/mitigations/scan.hpp"

namespace flagcost::audit::pie {

void conclude(const FileScan& file, SiteCounter& sites) {
  if (file.binary.kind == binary::BinaryKind::executable) {
    sites.property(!file.binary.fixed_addresses,
                   "is loaded at a fixed address; compile with -fPIE and link with -pie");
  }
}

extern const Mitigation mitigation{.name = "pie",
                                   .description = "The executable can be loaded at any address",
                                   .sites = "The executable",
                                   .protected_by = "The ELF type `ET_DYN`",
                                   .needs = Needs::linked_file,
                                   .conclude = conclude};

} // namespace flagcost::audit::pie
