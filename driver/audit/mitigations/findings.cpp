#include "audit/binary/debug/line_table.hpp"
#include "audit/mitigations/languages.hpp"
#include "audit/mitigations/scan.hpp"

#include <unordered_map>

namespace flagcost::audit {
namespace {

AuditVerdict verdict_of(Counts counts, const SiteCounter& sites) {
  if (sites.is_not_applicable || sites.unverifiable) {
    return sites.is_not_applicable ? AuditVerdict::not_applicable : AuditVerdict::unverifiable;
  }
  counts.proofs += sites.mitigation->weaker_form.empty() ? 0 : counts.protected_sites;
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
  Site site{.function = std::string(label),
            .language = function ? function->language : Language::unknown,
            .lasting_name = std::string(label)};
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

// A flag that shows in one language's code is taken to have been given to all that is protected.
std::map<Language, Coverage> languages_of(const FileScan& file, const SiteCounter& sites) {
  std::map<Language, Coverage> languages;
  const std::uint64_t all_proofs = sites.in_scope().proofs;
  for (std::size_t i = 0; i < file.languages.size(); ++i) {
    const auto language = static_cast<Language>(i);
    Counts counts = sites.in_scope(language);
    if (file.languages[i].all == 0 && counts.total() == 0) {
      continue;
    }
    counts.proofs = counts.unprotected_sites == 0 ? all_proofs : counts.proofs;
    Coverage& own = languages[language] = {
        sites.exists[i] ? verdict_of(counts, sites) : AuditVerdict::not_applicable,
        counts.protected_sites, counts.total(), 0, counts.undecided_sites};
    if (own.verdict == AuditVerdict::absent) {
      own.incidental_sites = std::exchange(own.protected_sites, 0);
    } else if (sites.exists[i] && !is_unproven(own.verdict) &&
               (sites.blind_languages.contains(language) ||
                sites.blind_languages.contains(Language::unknown))) {
      own.verdict = AuditVerdict::unverifiable;
    }
  }
  return languages;
}

std::string cause_of(const Finding& finding, const SiteCounter& sites) {
  constexpr std::uint64_t fewest_together = 3;
  if (finding.verdict != AuditVerdict::partial) {
    return "";
  }
  const bool are_together =
      sites.mitigation->scan && sites.gaps == 1 &&
      std::min(finding.unprotected_sites(), finding.protected_sites) >= fewest_together;
  return sites.cause.empty() && are_together
             ? "the unprotected sites lie together, as in an object or a static library that was "
               "built without the flag"
             : sites.cause;
}

Finding judge(const FileScan& file, const SiteCounter& sites) {
  const Counts counts = sites.in_scope();
  Finding finding{{.verdict = verdict_of(counts, sites),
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
  finding.languages = languages_of(file, sites);
  finding.cause = cause_of(finding, sites);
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
  for (const AuditVerdict verdict : {AuditVerdict::absent, AuditVerdict::unverifiable,
                                     AuditVerdict::full, AuditVerdict::no_sites}) {
    if (any(verdict)) {
      return verdict;
    }
  }
  return findings.empty() ? AuditVerdict::unverifiable : AuditVerdict::not_applicable;
}

} // namespace

std::vector<Finding> findings_of(const FileScan& file, const Strings& mitigations,
                                 const Strings& lasting_names) {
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
                          fmt::format("it has no check for {}", file.binary.architecture_name)});
      continue;
    }
    Finding& finding = findings.emplace_back(judge(file, *sites));
    for (const Miss& miss : sites->misses) {
      const Function* function = miss.position.function;
      Site& site = finding.unprotected.emplace_back(site_of(miss, file.binary, lines, names));
      site.reason = reason_in(function ? site.language : file.binary.linked_by, *sites->mitigation,
                              miss.reason);
      if (function && !lasting_names.empty()) {
        site.lasting_name =
            lasting_names[static_cast<std::size_t>(function - file.binary.functions.data())];
      }
    }
  }
  return findings;
}

Finding only_in(Finding finding, const Languages& languages) {
  const auto is_other = [&](const auto& one) { return !languages.contains(one.language); };
  const auto removed = std::erase_if(
      finding.languages, [&](const auto& one) { return !languages.contains(one.first); });
  if ((removed == 0 && !languages.empty()) || !mitigation_named(finding.mitigation).scan) {
    return finding;
  }
  const Reach reach = finding.reach;
  static_cast<Coverage&>(finding) = combine(transformed(
      std::views::values(finding.languages), [](const Coverage& part) { return Finding{part}; }));
  finding.reach = reach;
  finding.verdict = finding.languages.empty() ? AuditVerdict::not_applicable : finding.verdict;
  finding.proofs = std::min(finding.proofs, finding.protected_sites);
  std::erase_if(finding.unprotected, is_other);
  std::erase_if(finding.functions, is_other);
  return finding;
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
