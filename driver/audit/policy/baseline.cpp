#include "audit/policy/baseline.hpp"

namespace flagcost::policy {

AcceptedFinding accepted_from(const diff::Side& now) {
  const Finding& finding = now.finding;
  const audit::Mitigation& mitigation = audit::mitigation_named(finding.mitigation);
  AcceptedFinding accepted{{finding.verdict}};
  if (finding.protected_sites == 0 && !mitigation.any_miss_is_a_loss) {
    return accepted; // its counts would only change with every release
  }
  accepted = {finding, finding.proofs};
  const bool is_mostly_protected = diff::share_protected(finding) >= diff::most_sites;
  for (const FunctionSites& part : finding.functions) {
    const std::uint32_t sites = is_mostly_protected ? part.unprotected_sites : part.proofs;
    if (sites > 0) {
      (is_mostly_protected ? accepted.unprotected
                           : accepted.guarded)[now.file.function_names[part.function]] += sites;
    }
  }
  for (const Site& site :
       mitigation.any_miss_is_a_loss ? finding.unprotected : std::vector<Site>()) {
    ++accepted.unprotected[site.function];
  }
  return accepted;
}

diff::Assessment assess(const AcceptedFinding& accepted, const diff::Side& now) {
  const Strings mitigation{now.finding.mitigation};
  audit::FileAudit file{.functions = now.file.functions};
  Finding was{accepted.coverage, mitigation.front()};
  was.proofs = accepted.proofs;
  // A file that could not be judged is not accepted as one that is known to lack the mitigation.
  if (was.verdict == AuditVerdict::unverifiable && was.unprotected_sites() == 0) {
    if (now.finding.unprotected_sites() > 0) {
      return {diff::Loss{}};
    }
    was.reach = now.finding.reach;
  }
  const bool lists_gaps = accepted.guarded.empty();
  for (const auto& [name, sites] : lists_gaps ? accepted.unprotected : accepted.guarded) {
    was.functions.push_back({static_cast<std::uint32_t>(file.function_names.size()),
                             lists_gaps ? 0 : sites, lists_gaps ? sites : 0});
    file.function_names.push_back(name);
    if (lists_gaps) {
      was.unprotected.push_back({name});
    }
  }
  if (was.reach != Reach::checked) {
    return {};
  }
  return diff::assess(
      {file, was}, now,
      {.some_site = mitigation, .no_new_gaps = lists_gaps ? mitigation : Strings()});
}

} // namespace flagcost::policy
