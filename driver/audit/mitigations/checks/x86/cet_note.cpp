#include "audit/mitigations/checks/x86/common.hpp"

namespace flagcost::audit::x86::cet_note {

// The linker can be made to set a mark that the code does not live up to. Such a mark does not
// count.
void conclude(const FileScan& file, SiteCounter& sites) {
  const Counts pads = file.sites_of("ibt")->of(Owner::program);
  const bool lacks_pads = pads.protected_sites == 0 && pads.unprotected_sites > 0;
  const bool has_thunks = file.sites_of("retpoline")->of(Owner::program).proofs > 0 ||
                          file.sites_of("return-thunk")->of(Owner::program).proofs > 0;
  for (const binary::Image& image : file.binary.images) {
    const bool marked_ibt = (image.features & ibt_feature) != 0;
    const bool marked_shadow_stack = (image.features & shadow_stack_feature) != 0;
    sites.property(marked_ibt && !lacks_pads,
                   marked_ibt
                       ? "marked for IBT, but the code has no endbr64; compile with -fcf-protection"
                       : "not marked for IBT; every object needs -fcf-protection, start-up files "
                         "too, and -Wl,-z,cet-report=warning names those without",
                   image.member);
    sites.property(
        marked_shadow_stack && !has_thunks,
        marked_shadow_stack
            ? "marked for the shadow stack, but its thunks change return addresses; use "
              "-fcf-protection=branch or drop the thunks"
            : "not marked for the shadow stack; every object needs -fcf-protection=full, "
              "start-up files too",
        image.member);
  }
}

extern const Mitigation mitigation{
    .name = "cet-note",
    .description = "The file is marked for IBT and the shadow stack",
    .sites = "The two marks of each file or member",
    .protected_by =
        "The mark, unless the code has no landing pads, or has thunks that change return "
        "addresses. Debian 12's start-up files lack the marks, so programs linked there do too.",
    .only_on = &architecture,
    .needs = Needs::user_space,
    .draws_on = {"ibt", "retpoline", "return-thunk"},
    .conclude = conclude};

} // namespace flagcost::audit::x86::cet_note
