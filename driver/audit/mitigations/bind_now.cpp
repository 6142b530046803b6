#include "audit/scan.hpp"

namespace flagcost::audit::bind_now {

void conclude(const FileScan& file, SiteCounter& sites) {
  if (!file.binary.is_static()) {
    sites.property(file.binary.bind_now,
                   "symbols are bound lazily; link with -Wl,-z,now and no -z lazy after it");
  }
}

extern const Mitigation mitigation{.name = "bind-now",
                                   .description = "All symbols are bound when the program starts",
                                   .sites = "The linked file, unless it is static",
                                   .protected_by = "The dynamic flag for it",
                                   .needs = Needs::linked_file,
                                   .changes_only_branches = true,
                                   .conclude = conclude};

} // namespace flagcost::audit::bind_now
