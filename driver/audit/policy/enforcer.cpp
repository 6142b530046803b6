#include "audit/policy/enforcer.hpp"

#include "audit/mitigations/languages.hpp"
#include "audit/policy/matching.hpp"

namespace flagcost::policy {

bool meets(const Coverage& coverage, const Requirement& requirement) {
  if (!is_unproven(coverage.verdict) || requirement.percent == 0) {
    return true;
  }
  return coverage.verdict != AuditVerdict::unverifiable && coverage.total_sites > 0 &&
         100 * static_cast<double>(coverage.protected_sites) /
                 static_cast<double>(coverage.total_sites) >=
             requirement.percent;
}

std::string Judgement::remark() const {
  static const std::map<Excuse, std::string> words{
      {Excuse::none, ""},
      {Excuse::waived, ""},
      {Excuse::baseline, "in the baseline"},
      {Excuse::unverifiable, "the policy accepts that"},
      {Excuse::not_asked, "not asked of Rust or of the toolchain's runtime"}};
  Strings parts{words.at(excuse),
                passed || in_baseline.empty() ? "" : "worse than the baseline's " + in_baseline};
  if (!waivers.empty()) {
    parts.push_back(fmt::format("waived{}: {}", excuse == Excuse::waived ? "" : " in part",
                                join(distinct(transformed(waivers, &Waiver::reason)), "; ")));
  }
  return join(distinct(parts), "; ");
}

void Score::add(bool passed, Excuse excuse) {
  ++checks;
  failures += passed ? 0 : 1;
  if (excuse != Excuse::none) {
    ++excused[excuse];
  }
}

Score& Score::operator+=(const Score& other) {
  checks += other.checks;
  failures += other.failures;
  for (const auto& [excuse, count] : other.excused) {
    excused[excuse] += count;
  }
  return *this;
}

WaiverState Enforcer::state_of(const Waiver& waiver) const {
  if (!waiver.expires.empty() && waiver.expires < _today) {
    return WaiverState::expired;
  }
  return _used_waivers.contains(&waiver) ? WaiverState::used : WaiverState::unused;
}

std::vector<const Waiver*> Enforcer::waivers_for(const std::string& path,
                                                 const std::string& name) const {
  std::vector<const Waiver*> found;
  for (const Waiver& waiver : _policy.waivers) {
    if ((waiver.expires.empty() || waiver.expires >= _today) &&
        fits_path(waiver.paths, path, name)) {
      found.push_back(&waiver);
    }
  }
  return found;
}

// Sites that are to be sorted by function or language must all be listed.
audit::Options Enforcer::options_for(const inventory::Member& member,
                                     audit::Options options) const {
  for (const Waiver* waiver : waivers_for(member.path, member.name)) {
    if (!waiver->is_for_whole_files()) {
      append_new(options.all_sites_of,
                 waiver->mitigations.empty() ? _policy.required() : waiver->mitigations);
    }
    options.wants_languages |= !waiver->languages.empty();
  }
  for (const Requirement& requirement : _policy.requirements) {
    const bool is_sorted = !requirement.languages.empty() ||
                           audit::is_optional_in(Language::rust, requirement.mitigation);
    if (is_sorted ||
        (_ratchet && audit::mitigation_named(requirement.mitigation).any_miss_is_a_loss)) {
      append_new(options.all_sites_of, {requirement.mitigation});
    }
    options.wants_languages |= !requirement.languages.empty();
  }
  if (_ratchet) {
    append_new(options.all_sites_of, _ratchet->mitigations_of(member.path));
    options.counts_by_function = true;
  }
  return options;
}

// Takes the waived sites out of the finding.
void Enforcer::waive(const std::string& path, const std::string& name, const audit::FileAudit& file,
                     Finding& finding, Judgement& judgement) const {
  const bool is_of_whole_file = !audit::mitigation_named(finding.mitigation).scan;
  for (const Waiver* waiver : waivers_for(path, name)) {
    if (judgement.passed || !names_mitigation(*waiver, finding.mitigation)) {
      continue;
    }
    const bool waives_all =
        excuses_file(*waiver, file) && (waiver->languages.empty() || is_of_whole_file);
    std::set<std::string> functions;
    const std::size_t waived = std::erase_if(finding.unprotected, [&](const Site& site) {
      const bool is_waived = excuses(*waiver, site.function, site.language);
      functions.insert(is_waived ? site.lasting_name : "");
      return is_waived;
    });
    if (waived == 0 && !waives_all) {
      continue;
    }
    for (FunctionSites& part : finding.functions) {
      part.unprotected_sites =
          functions.contains(file.function_names[part.function]) ? 0 : part.unprotected_sites;
    }
    finding.total_sites -= waived;
    const bool none_is_left = finding.verdict != AuditVerdict::unverifiable &&
                              finding.unprotected_sites() == 0 && finding.undecided_sites == 0;
    judgement.waivers.push_back(waiver);
    judgement.passed = waives_all || none_is_left || meets(finding, *judgement.requirement);
    judgement.excuse = judgement.passed ? Excuse::waived : Excuse::none;
  }
}

Judgement Enforcer::apply(const Requirement& requirement, const inventory::Member& member,
                          const audit::FileAudit& file) {
  const Finding& whole = *find_by(file.findings, requirement.mitigation, &Finding::mitigation);
  Judgement judgement{&requirement, static_cast<std::size_t>(&whole - file.findings.data()),
                      !is_unproven(whole.verdict), whole};
  if (judgement.passed) {
    return judgement;
  }
  Finding left = audit::only_in(whole, languages_asked(requirement, file));
  judgement.passed = meets(left, requirement);
  if (judgement.passed && requirement.languages.empty() && !meets(whole, requirement)) {
    judgement.excuse = Excuse::not_asked;
    return judgement;
  }
  judgement.coverage = left;
  if (!judgement.passed && requirement.accepts_unverifiable &&
      left.verdict == AuditVerdict::unverifiable && left.unprotected_sites() == 0) {
    judgement.passed = true;
    judgement.excuse = Excuse::unverifiable;
  }
  waive(member.path, member.name, file, left, judgement);
  judgement.failing_sites = left.unprotected_sites();
  if (!judgement.passed && _ratchet) {
    const std::string key =
        requirement.mitigation +
        (requirement.languages.empty() ? "" : " in " + join(requirement.languages, ", "));
    const Ratchet::Outcome outcome = _ratchet->judge(member.path, key, {file, left});
    judgement.passed = outcome.is_accepted;
    judgement.excuse = outcome.is_accepted ? Excuse::baseline : Excuse::none;
    judgement.in_baseline = outcome.was;
    const auto is_new = [&](const Site& site) { return outcome.lost.contains(site.lasting_name); };
    if (std::ranges::any_of(left.unprotected, is_new)) {
      std::erase_if(left.unprotected, std::not_fn(is_new));
      judgement.failing_sites = left.unprotected.size();
    }
  }
  judgement.sites = judgement.passed ? std::vector<Site>() : std::move(left.unprotected);
  return judgement;
}

std::vector<Judgement> Enforcer::judge(const inventory::Member& member,
                                       const audit::FileAudit& file) {
  std::vector<Judgement> judgements;
  for (const Requirement& requirement : _policy.requirements) {
    // A policy is for whole packages, so it does not ask an object for what the linker decides.
    if (!applies_to(requirement, member.path, member.name, file) ||
        (!requirement.place.empty() &&
         find_by(file.findings, requirement.mitigation, &Finding::mitigation)->reach ==
             Reach::other_kind_of_file)) {
      continue;
    }
    const Judgement& judgement = judgements.emplace_back(apply(requirement, member, file));
    _used_waivers.insert(judgement.waivers.begin(), judgement.waivers.end());
    _scores[&requirement].add(judgement.passed, judgement.excuse);
    _total.add(judgement.passed, judgement.excuse);
  }
  return judgements;
}

std::pair<Excuse, const Waiver*> Enforcer::excuse(const inventory::Unaudited& file) {
  if (!is_set() || file.kind == inventory::Unaudited::Kind::debug_file) {
    return {};
  }
  for (const Waiver* waiver : waivers_for(file.path, file.name)) {
    if (waiver->mitigations.empty() && waiver->is_for_whole_files()) {
      _used_waivers.insert(waiver);
      _total.add(true, Excuse::waived);
      return {Excuse::waived, waiver};
    }
  }
  const Excuse excuse = _ratchet && _ratchet->accepts(file) ? Excuse::baseline : Excuse::none;
  _total.add(excuse != Excuse::none, excuse);
  return {excuse, nullptr};
}

bool Enforcer::asks_anything_of(const diff::FilePair& file) const {
  return file.after &&
         std::ranges::any_of(_policy.requirements, [&](const Requirement& requirement) {
           return applies_to(requirement, file.after->path, file.after->name, file.facts);
         });
}

std::optional<std::string> Enforcer::dismiss(diff::Change& change, const diff::FilePair& file) {
  const diff::Identity& latest = file.latest();
  const bool had_functions = !change.functions.empty();
  Languages asked = is_set() && !change.mitigation.empty() ? Languages() : languages_named({});
  for (const Requirement& requirement : _policy.requirements) {
    const bool is_enough = change.after.verdict == AuditVerdict::unverifiable
                               ? requirement.accepts_unverifiable
                               : requirement.percent < 100 && change.after.is_present() &&
                                     meets(change.after, requirement);
    if (requirement.mitigation == change.mitigation && !is_enough &&
        applies_to(requirement, latest.path, latest.name, file.facts)) {
      // Code that had the protection is not spared, whatever it seems to be now.
      asked.merge(change.after.protected_sites < change.before.protected_sites
                      ? languages_named(requirement.languages)
                      : languages_asked(requirement, file.facts));
    }
  }
  std::erase_if(change.functions, [&](const Site& site) { return !asked.contains(site.language); });
  if (asked.empty() || (had_functions && change.functions.empty())) {
    return "the policy does not ask for it";
  }
  for (const Waiver* waiver : waivers_for(latest.path, latest.name)) {
    if (!names_mitigation(*waiver, change.mitigation)) {
      continue;
    }
    std::erase_if(change.functions,
                  [&](const Site& site) { return excuses(*waiver, site.function, site.language); });
    if (had_functions ? change.functions.empty() : excuses_file(*waiver, file.facts)) {
      return "waived: " + waiver->reason;
    }
  }
  return std::nullopt;
}

Strings Enforcer::warnings_on_expiry() const {
  Strings warnings;
  for (const Waiver& waiver : _policy.waivers) {
    if (state_of(waiver) == WaiverState::expired) {
      warnings.push_back(
          fmt::format("{}: this waiver expired on {}, and excuses nothing; renew or remove it",
                      waiver.place, waiver.expires));
    }
  }
  return warnings;
}

Strings Enforcer::warnings() const {
  Strings warnings = warnings_on_expiry();
  for (const Waiver& waiver : _policy.waivers) {
    if (state_of(waiver) == WaiverState::unused) {
      warnings.push_back(fmt::format(
          "{}: this waiver is unused, as nothing that it names fails; remove it{}", waiver.place,
          waiver.functions.empty() ? "" : ", unless its file is stripped and needs --debug-dir"));
    }
  }
  const Strings applied = transformed(std::views::keys(_scores), &Requirement::place);
  for (const Requirement& requirement : _policy.requirements) {
    if (!requirement.place.empty() && !contains(applied, requirement.place)) {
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
