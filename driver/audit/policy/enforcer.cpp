#include "audit/policy/enforcer.hpp"

#include <fnmatch.h>

namespace flagcost::policy {
namespace {

bool fits(const std::string& pattern, const std::string& text) {
  return pattern == text || fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

// A pattern without a slash or a ! describes the file's name. Any other may describe the whole
// path, the path inside the input or any container, or the path from a container's name on.
bool fits_path(const std::string& pattern, const std::string& path, const std::string& name) {
  if (pattern.find_first_of("/!") == std::string::npos) {
    return fits(pattern, binary::file_name_of(path));
  }
  Strings texts{path, name};
  for (std::size_t at = 0; (at = path.find('!', at)) != std::string::npos; ++at) {
    texts.push_back(path.substr(at + 1));
    if (contains(pattern, "!")) {
      texts.push_back(path.substr(path.rfind('/', at) + 1));
    }
  }
  return std::ranges::any_of(texts, [&](const std::string& text) {
    return fits(pattern, text) || fits(pattern, "/" + text) || fits(pattern, "./" + text);
  });
}

bool fits_path(const Strings& patterns, const std::string& path, const std::string& name) {
  return patterns.empty() || std::ranges::any_of(patterns, [&](const std::string& pattern) {
           return fits_path(pattern, path, name);
         });
}

// A pattern need not have the member of an archive, or the types of a C++ function. Only a
// template's name starts with the type of its result.
bool fits_function(const Strings& patterns, const std::string& function) {
  const std::string bare = audit::bare_name(function);
  const std::string before_types = bare.substr(0, bare.find_first_of("<("));
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return fits(pattern, audit::without_clone_suffix(function)) || fits(pattern, bare) ||
           fits(pattern + "(*", bare) ||
           fits(pattern, before_types.substr(before_types.rfind(' ') + 1));
  });
}

} // namespace

bool meets(const Finding& finding, const Requirement& requirement, std::uint64_t waived_sites) {
  if (!is_unproven(finding.verdict) || requirement.percent == 0) {
    return true;
  }
  if (finding.verdict == AuditVerdict::unverifiable || finding.total_sites == 0) {
    return false;
  }
  const bool all_are_waived = waived_sites == finding.unprotected_sites() && waived_sites > 0 &&
                              finding.undecided_sites == 0;
  return all_are_waived || 100 * static_cast<double>(finding.protected_sites) /
                                   static_cast<double>(finding.total_sites - waived_sites) >=
                               requirement.percent;
}

std::string Judgement::demand() const {
  return requirement->mitigation +
         (requirement->percent < 100 ? fmt::format(":{}", requirement->percent) : "");
}

WaiverState Enforcer::state_of(const Waiver& waiver) const {
  if (!waiver.expires.empty() && waiver.expires < _today) {
    return WaiverState::expired;
  }
  return _used_waivers.contains(&waiver) ? WaiverState::used : WaiverState::unused;
}

bool Enforcer::covers(const Waiver& waiver, const std::string& path,
                      const std::string& name) const {
  return (waiver.expires.empty() || waiver.expires >= _today) &&
         fits_path(waiver.paths, path, name);
}

Strings Enforcer::needs_all_sites(const inventory::Member& member) const {
  Strings mitigations;
  for (const Waiver& waiver : _policy.waivers) {
    if (!waiver.functions.empty() && covers(waiver, member.path, member.name)) {
      append_new(mitigations, waiver.mitigations.empty()
                                  ? transformed(_policy.requirements, &Requirement::mitigation)
                                  : waiver.mitigations);
    }
  }
  return mitigations;
}

Judgement Enforcer::apply(const Requirement& requirement, const inventory::Member& member,
                          const audit::FileAudit& file) const {
  const Finding& finding = *find_by(file.findings, requirement.mitigation, &Finding::mitigation);
  Judgement judgement{&requirement, static_cast<std::size_t>(&finding - file.findings.data()),
                      meets(finding, requirement)};
  if (judgement.passed) {
    return judgement;
  }
  judgement.sites = finding.unprotected;
  for (const Waiver& waiver : _policy.waivers) {
    if (judgement.passed || !covers(waiver, member.path, member.name) ||
        (!waiver.mitigations.empty() && !contains(waiver.mitigations, requirement.mitigation))) {
      continue;
    }
    const std::size_t waived = std::erase_if(judgement.sites, [&](const Site& site) {
      return fits_function(waiver.functions, site.function);
    });
    if (waived > 0 || waiver.functions.empty()) {
      judgement.waivers.push_back(&waiver);
      judgement.waived_sites += waived;
      judgement.passed =
          waiver.functions.empty() || meets(finding, requirement, judgement.waived_sites);
    }
  }
  if (judgement.passed) {
    judgement.sites.clear();
  }
  return judgement;
}

std::vector<Judgement> Enforcer::judge(const inventory::Member& member,
                                       const audit::FileAudit& file) {
  std::vector<Judgement> judgements;
  for (const Requirement& requirement : _policy.requirements) {
    if (!fits_path(requirement.paths, member.path, member.name) ||
        (!requirement.architecture.empty() && requirement.architecture != file.architecture)) {
      continue;
    }
    Judgement judgement = apply(requirement, member, file);
    // A policy is for whole packages, so it does not ask an object for what the linker decides.
    if (!requirement.place.empty() &&
        file.findings[judgement.finding].reach == Reach::other_kind_of_file) {
      continue;
    }
    _applied_places.insert(requirement.place);
    _used_waivers.insert(judgement.waivers.begin(), judgement.waivers.end());
    ++_checks;
    _failures += judgement.passed ? 0 : 1;
    judgements.push_back(std::move(judgement));
  }
  return judgements;
}

const Waiver* Enforcer::excuse(const inventory::Unaudited& file) {
  if (!is_set() || file.kind == inventory::Unaudited::Kind::debug_file) {
    return nullptr;
  }
  ++_checks;
  for (const Waiver& waiver : _policy.waivers) {
    if (waiver.mitigations.empty() && waiver.functions.empty() &&
        covers(waiver, file.path, file.name)) {
      _used_waivers.insert(&waiver);
      return &waiver;
    }
  }
  ++_failures;
  return nullptr;
}

Strings Enforcer::warnings() const {
  Strings warnings;
  for (const Waiver& waiver : _policy.waivers) {
    if (state_of(waiver) == WaiverState::expired) {
      warnings.push_back(
          fmt::format("{}: this waiver expired on {}, and excuses nothing; renew or remove it",
                      waiver.place, waiver.expires));
    } else if (state_of(waiver) == WaiverState::unused) {
      warnings.push_back(fmt::format(
          "{}: this waiver is unused, as nothing that it names fails; remove it", waiver.place));
    }
  }
  for (const Requirement& requirement : _policy.requirements) {
    if (!requirement.place.empty() && !_applied_places.contains(requirement.place)) {
      append_new(warnings, {fmt::format("{}: this requirement applies to none of the files",
                                        requirement.place)});
    }
  }
  if (!_policy.unchecked.empty()) {
    warnings.push_back(fmt::format("not checked, as machine code cannot show it: {}",
                                   join(_policy.unchecked, ", ")));
  }
  return warnings;
}

} // namespace flagcost::policy
