#include "audit/findings.hpp"

#include "audit/elf/debug_info.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace flagcost::audit {
namespace {

AuditVerdict verdict_of(const Counts& counts) {
  if (counts.total() == 0) {
    return AuditVerdict::no_sites;
  }
  if (counts.unprotected_sites == 0) {
    return counts.proofs > 0 && counts.undecided_sites == 0 ? AuditVerdict::full
                                                            : AuditVerdict::unverifiable;
  }
  if (counts.proofs > 0) {
    return AuditVerdict::partial;
  }
  return counts.undecided_sites > 0 ? AuditVerdict::unverifiable : AuditVerdict::absent;
}

void add_to_note(Finding& finding, const std::string& text) {
  finding.note += (finding.note.empty() ? "" : "; ") + text;
}

Finding judge(const Survey& survey, const Check& check, const Tally& tally) {
  const Counts counts = tally.in_scope();
  Finding finding{.mitigation = std::string(check.name),
                  .verdict = tally.unverifiable ? AuditVerdict::unverifiable : verdict_of(counts),
                  .protected_sites = counts.protected_sites,
                  .total_sites = counts.total(),
                  .note = tally.note,
                  .undecided_sites = counts.undecided_sites};
  if (finding.verdict == AuditVerdict::absent && counts.protected_sites > 0) {
    finding.incidental_sites = std::exchange(finding.protected_sites, 0);
    add_to_note(finding,
                fmt::format("not counted: {} protected by chance, with no sign of the flag",
                            counted(finding.incidental_sites, "site")));
  } else if (finding.verdict == AuditVerdict::unverifiable && finding.note.empty()) {
    finding.note = "its few sites would look the same without the flag";
  }
  const bool passes =
      finding.verdict == AuditVerdict::full || finding.verdict == AuditVerdict::no_sites;
  if (passes && check.scan && survey.undecoded_in_scope > 0) {
    finding.verdict = AuditVerdict::unverifiable;
    add_to_note(finding, fmt::format("{} of code could not be decoded and may hide sites",
                                     counted(survey.undecoded_in_scope, "byte")));
  }
  for (const Origin origin : {Origin::plt, Origin::startup, Origin::runtime}) {
    if (!tally.covers(origin) && tally.of(origin).total() > 0) {
      finding.outside.push_back(
          {origin, tally.of(origin).protected_sites, tally.of(origin).total()});
    }
  }
  return finding;
}

class SiteNamer {
public:
  SiteNamer(const Binary& binary, std::vector<Address> addresses)
      : _binary(binary), _lines(find_source_lines(binary, std::move(addresses))) {}

  Site site_of(const Miss& miss) {
    const Place& place = miss.place;
    Site site{.function = std::string(place.label), .reason = std::string(miss.reason)};
    const CodeSection* section = _binary.section_at(place.address);
    if (!section) {
      return site;
    }
    // In an object, addresses count from the start of the section, as objdump shows them.
    const Address base = _binary.is_linked() ? 0 : section->address;
    site.address = place.address - base;
    site.origin = is_plt(*section) || !place.function ? Origin::plt : place.function->origin;
    if (place.label.empty() && place.function) {
      site.function = name_of_function(*place.function, base, _binary.units[section->unit].member);
    } else if (is_plt(*section)) {
      site.function = demangled(place.label) + "@plt";
    }
    if (const auto line = _lines.find(place.address); line != _lines.end()) {
      site.file = line->second.file;
      site.line = line->second.line;
    }
    return site;
  }

private:
  const std::string& name_of_function(const Function& function, Address base,
                                      const std::string& member) {
    std::string& name = _names[&function];
    if (name.empty()) {
      name = function.name.empty() ? fmt::format("sub_{:x}", function.address - base)
                                   : demangled(function.name.substr(0, 4096));
      name = member.empty() ? name : member + ": " + name;
    }
    return name;
  }

  const Binary& _binary;
  std::map<Address, SourceLine> _lines;
  std::unordered_map<const Function*, std::string> _names;
};

} // namespace

std::vector<Finding> findings_of(const Survey& survey, const Strings& mitigations) {
  std::vector<Address> addresses;
  for (const Tally& tally : survey.tallies) {
    for (const Miss& miss : tally.misses()) {
      addresses.push_back(miss.place.address);
    }
  }
  SiteNamer namer(survey.binary, std::move(addresses));
  std::vector<Finding> findings;
  for (const std::string& name : mitigations) {
    const Check& check = **std::ranges::find(all_checks(), name, &Check::name);
    const Tally& tally = survey.tally_of(check);
    Finding& finding = findings.emplace_back(judge(survey, check, tally));
    for (const Miss& miss : tally.misses()) {
      finding.unprotected.push_back(namer.site_of(miss));
    }
  }
  return findings;
}

} // namespace flagcost::audit
