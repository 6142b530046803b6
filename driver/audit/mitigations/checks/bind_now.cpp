#include "audit/mitigations/scan.hpp"

namespace flagcost::audit::bind_now {

// A static program has no symbols to bind, but it has slots for the functions that libc picks at
// its start. Only -z now makes those read-only.
void conclude(const FileScan& file, SiteCounter& sites) {
  const Binary& binary = file.binary;
  if (!binary.is_static()) {
    sites.property(binary.bind_now,
                   "symbols are bound lazily; link with -Wl,-z,now and no -z lazy after it");
  } else if (binary.has_slots) {
    sites.property(!binary.has_writable_slots,
                   "the GOT stays writable; link with -Wl,-z,relro,-z,now and no -z lazy after it");
  }
}

extern const Mitigation mitigation{
    .name = "bind-now",
    .description = "All symbols are bound when the program starts",
    .sites = "The linked file",
    .protected_by = "The dynamic flag for it. In a static file, a GOT that becomes read-only.",
    .needs = Needs::linked_file,
    .changes_only_branches = true,
    .conclude = conclude};

} // namespace flagcost::audit::bind_now
