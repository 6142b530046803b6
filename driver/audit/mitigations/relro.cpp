#include "audit/scan.hpp"

namespace flagcost::audit::relro {

void conclude(const FileScan& file, SiteCounter& sites) {
  sites.property(file.binary.relro, "relocated data stays writable; link with -Wl,-z,relro");
  if (file.binary.relro && !file.binary.bind_now && !file.binary.is_static()) {
    sites.note = "without bind-now, the PLT's slots stay writable";
  }
}

extern const Mitigation mitigation{.name = "relro",
                                   .description = "Relocated data becomes read-only",
                                   .sites = "The linked file",
                                   .protected_by = "`PT_GNU_RELRO`",
                                   .not_proven =
                                       "The PLT's slots: full RELRO is `relro` and `bind-now`.",
                                   .needs = Needs::linked_file,
                                   .conclude = conclude};

} // namespace flagcost::audit::relro
