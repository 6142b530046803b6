#include "audit/mitigations/scan.hpp"

namespace flagcost::audit::nx_stack {

void conclude(const FileScan& file, SiteCounter& sites) {
  for (const binary::Image& image : file.binary.images) {
    sites.property(
        !image.executable_stack,
        "the stack is not marked as non-executable; give assembly files a .note.GNU-stack "
        "section, or link with -Wl,-z,noexecstack",
        image.member);
  }
}

extern const Mitigation mitigation{.name = "nx-stack",
                                   .description = "The stack is not executable",
                                   .sites = "Each file or member",
                                   .protected_by =
                                       "`PT_GNU_STACK`, or an object's `.note.GNU-stack`",
                                   .needs = Needs::user_space,
                                   .conclude = conclude};

} // namespace flagcost::audit::nx_stack
