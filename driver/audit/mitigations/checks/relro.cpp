#include "audit/mitigations/scan.hpp"

namespace flagcost::audit::relro {

void conclude(const FileScan& file, SiteCounter& sites) {
  const Binary& binary = file.binary;
  sites.property(binary.relro.has_value(), "relocated data stays writable; link with -Wl,-z,relro");
  if (!binary.relro) {
    sites.note = "No RELRO";
    return;
  }
  static const Strings relocated{".dynamic", ".got", ".data.rel.ro", ".init_array", ".fini_array"};
  for (const binary::DataSection& section : binary.data) {
    // Some linkers put the PLT's slots at the end of .got.
    const Address last = section.name == ".got" ? section.address : section.end() - 1;
    if (section.is_writable && contains(relocated, section.name) &&
        (binary.stays_writable(section.address) || binary.stays_writable(last))) {
      sites.miss(
          {.label = section.name},
          "this section lies outside the part that becomes read-only; if patchelf has moved it, "
          "link the file anew instead");
    }
  }
  if (sites.in_scope().unprotected_sites > 0) {
    sites.note = "Partial RELRO: the segment does not cover all relocated data";
  } else if (binary.has_writable_slots || !(binary.bind_now || binary.is_static())) {
    sites.note = "Partial RELRO: without bind-now, the PLT's slots stay writable";
  } else {
    sites.note = "Full RELRO";
  }
}

extern const Mitigation mitigation{
    .name = "relro",
    .description = "Relocated data becomes read-only",
    .sites = "The linked file, and each relocated section that stays writable",
    .protected_by = "`PT_GNU_RELRO`",
    .not_proven = "The PLT's slots. What checksec calls Full RELRO is `relro` and `bind-now`, and "
                  "the note says so in those words.",
    .needs = Needs::linked_file,
    .conclude = conclude};

} // namespace flagcost::audit::relro
