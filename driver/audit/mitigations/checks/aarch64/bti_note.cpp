#include "audit/mitigations/checks/aarch64/common.hpp"

namespace flagcost::audit::aarch64::bti_note {

// The linker can be made to set a mark that the code does not live up to. Such a mark does not
// count.
void conclude(const FileScan& file, SiteCounter& sites) {
  const SiteCounter& pads = *file.sites_of("bti");
  const bool lacks_pads = pads.in_scope().unprotected_sites > 0;
  sites.blind_spot = pads.blind_spot;
  sites.blind_languages = pads.blind_languages;
  for (const binary::Image& image : file.binary.images) {
    sites.property(is_marked_for_bti(image) && !lacks_pads,
                   is_marked_for_bti(image)
                       ? "marked for BTI, but pads are missing, so a branch to one of those places "
                         "ends in SIGILL; see bti"
                       : "not marked for BTI, so the loader leaves it off; one object without the "
                         "mark is enough, and -Wl,-z,force-bti names them",
                   image.member);
  }
}

extern const Mitigation mitigation{
    .name = "bti-note",
    .description = "The file is marked for BTI",
    .sites = "Each file or member",
    .protected_by = "The mark, unless a pad is missing. Debian 12's start-up files lack the mark, "
                    "so programs linked there do too.",
    .only_on = &architecture,
    .needs = Needs::user_space,
    .draws_on = {"bti"},
    .conclude = conclude};

} // namespace flagcost::audit::aarch64::bti_note
