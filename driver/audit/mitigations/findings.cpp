#include "audit/binary/debug/line_table.hpp"
#include "audit/mitigations/scan.hpp"

#include <unordered_map>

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

// Demangling is slow, and a function can have many sites.
using NameCache = std::unordered_map<const Function*, std::string>;

// Gives a miss the name and line that users know.
Site site_of(const Miss& miss, const Binary& binary,
             const std::map<Address, binary::SourceLine>& lines, NameCache& names) {
  const auto& [function, address, label] = miss.position;
  Site site{.function = std::string(label), .reason = std::string(miss.reason)};
  const binary::CodeSection* section = binary.section_at(address);
  if (!section) {
    return site;
  }
  // In an object, addresses count from the start of the section, as objdump shows them.
  const Address base = binary.is_linked() ? 0 : section->address;
  site.address = address - base;
  site.owner = section->is_plt() || !function ? Owner::plt : function->owner;
  if (label.empty() && function) {
    std::string& name = names[function];
    if (name.empty()) {
      name = shown_name(*function, binary);
    }
    site.function = name;
    site.is_nameless = function->name.empty();
  } else if (section->is_plt()) {
    site.function = binary::demangled(label) + "@plt";
  }
  if (const auto line = lines.find(address); line != lines.end()) {
    site.file = line->second.file.string();
    site.line = line->second.line;
  }
  return site;
}

std::string text_of(const BlindSpot& spot, const Binary& binary) {
  if (!spot.position.function) {
    return spot.reason;
  }
  NameCache names;
  const Site first = site_of({spot.position}, binary, {}, names);
  return fmt::format("{}, first at {:#x} in {}", spot.reason, first.address, first.function);
}

Strings evidence_for(const Binary& binary, const SiteCounter& sites) {
  Strings evidence{sites.mitigation->scan ? "code" : "headers"};
  if (sites.mitigation->scan && binary.has_names) {
    evidence.emplace_back("symbols");
  }
  if (sites.in_scope().settled_by_records > 0) {
    evidence.emplace_back("compiler records");
  }
  return evidence;
}

std::map<Language, Coverage> languages_of(const SiteCounter& sites, AuditVerdict verdict) {
  std::map<Language, Coverage> languages;
  for (const Language language : {Language::c, Language::cxx, Language::rust}) {
    if (const Counts counts = sites.in_scope(language); counts.total() > 0) {
      languages[language] = {verdict, verdict == AuditVerdict::absent ? 0 : counts.protected_sites,
                             counts.total()};
    }
  }
  return languages;
}

Finding judge(const FileScan& file, const SiteCounter& sites) {
  const Counts counts = sites.in_scope();
  Finding finding{{.verdict = sites.unverifiable ? AuditVerdict::unverifiable : verdict_of(counts),
                   .protected_sites = counts.protected_sites,
                   .total_sites = counts.total(),
                   .undecided_sites = counts.undecided_sites,
                   .reach = sites.reach},
                  std::string(sites.mitigation->name),
                  sites.note};
  finding.proofs = counts.proofs;
  finding.doubts = counts.hints;
  finding.only_lacks_sites = sites.only_lacks_sites && !sites.blind_spot;
  if (finding.verdict == AuditVerdict::absent && counts.protected_sites > 0) {
    finding.incidental_sites = std::exchange(finding.protected_sites, 0);
    add_to_note(finding,
                fmt::format("not counted: {} protected by chance, with no sign of the flag",
                            counted(finding.incidental_sites, "site")));
  } else if (finding.verdict == AuditVerdict::unverifiable && finding.note.empty()) {
    finding.note = "its few sites would look the same without the flag";
  }
  if (!is_unproven(finding.verdict) && sites.blind_spot) {
    finding.verdict = AuditVerdict::unverifiable;
    add_to_note(finding, text_of(*sites.blind_spot, file.binary));
  }
  if (file.binary.has_names) {
    finding.languages = languages_of(sites, finding.verdict);
  }
  finding.evidence = evidence_for(file.binary, sites);
  for (const Owner owner : {Owner::plt, Owner::startup, Owner::runtime}) {
    if (!covers(sites.scope, owner) && sites.of(owner).total() > 0) {
      finding.outside[owner] = {.protected_sites = sites.of(owner).protected_sites,
                                .total_sites = sites.of(owner).total()};
    }
  }
  return finding;
}

AuditVerdict joint_verdict(const std::vector<Finding>& findings) {
  const auto any = [&](AuditVerdict verdict) {
    return find_by(findings, verdict, &Finding::verdict) != nullptr;
  };
  if (any(AuditVerdict::partial) || (any(AuditVerdict::full) && any(AuditVerdict::absent))) {
    return AuditVerdict::partial;
  }
  for (const AuditVerdict verdict :
       {AuditVerdict::absent, AuditVerdict::unverifiable, AuditVerdict::full}) {
    if (any(verdict)) {
      return verdict;
    }
  }
  return findings.empty() ? AuditVerdict::unverifiable : AuditVerdict::no_sites;
}

} // namespace

std::vector<Finding> findings_of(const FileScan& file, const Strings& mitigations) {
  std::vector<Address> addresses;
  for (const SiteCounter& sites : file.counters) {
    for (const Miss& miss : sites.misses) {
      addresses.push_back(miss.position.address);
    }
  }
  const auto lines = find_source_lines(file.binary, std::move(addresses));
  NameCache names;
  std::vector<Finding> findings;
  for (const std::string& name : mitigations) {
    const SiteCounter* sites = file.sites_of(name);
    if (!sites) {
      findings.push_back({{.reach = Reach::other_architecture},
                          name,
                          fmt::format("it has no check for {}", file.binary.architecture->name)});
      continue;
    }
    Finding& finding = findings.emplace_back(judge(file, *sites));
    finding.unprotected = transformed(
        sites->misses, [&](const Miss& miss) { return site_of(miss, file.binary, lines, names); });
  }
  return findings;
}

Finding combine(const std::vector<Finding>& findings) {
  Finding sum{{.verdict = joint_verdict(findings), .reach = Reach::other_architecture}};
  for (const Finding& finding : findings) {
    sum.mitigation = finding.mitigation;
    sum.protected_sites += finding.protected_sites;
    sum.total_sites += finding.total_sites;
    sum.incidental_sites += finding.incidental_sites;
    sum.undecided_sites += finding.undecided_sites;
    sum.reach = std::min(sum.reach, finding.reach);
    append(sum.unprotected, finding.unprotected);
    if (sum.note.empty() && finding.verdict == sum.verdict) {
      sum.note = finding.note;
    }
  }
  return sum;
}

} // namespace flagcost::audit
