#include "audit/mitigations/scan.hpp"

namespace flagcost::audit::no_textrel {

void conclude(const FileScan& file, SiteCounter& sites) {
  sites.property(!file.binary.has_text_relocations,
                 "the loader must make code writable to relocate it; compile with -fPIC, and link "
                 "with -Wl,-z,text to find the object");
}

extern const Mitigation mitigation{.name = "no-textrel",
                                   .description = "The loader changes no code",
                                   .sites = "The linked file",
                                   .protected_by = "Neither `DT_TEXTREL` nor its flag",
                                   .needs = Needs::linked_file,
                                   .conclude = conclude};

} // namespace flagcost::audit::no_textrel
