#include "audit/mitigations/scan.hpp"

namespace flagcost::audit::no_rwx {

void conclude(const FileScan& file, SiteCounter& sites) {
  sites.property(!file.binary.has_writable_code,
                 "a segment is both writable and executable; look for a section with the flags "
                 "\"awx\", a linker script that mixes code with data, or -Wl,-N");
}

extern const Mitigation mitigation{.name = "no-rwx",
                                   .description = "No segment is both writable and executable",
                                   .sites = "The linked file",
                                   .protected_by = "The flags of each `PT_LOAD`",
                                   .not_proven = "Memory that is mapped at run time",
                                   .needs = Needs::linked_file,
                                   .conclude = conclude};

} // namespace flagcost::audit::no_rwx
