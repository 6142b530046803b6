#include "audit/audit.hpp"

#include <algorithm>

namespace flagcost::audit {
namespace {

AuditVerdict joint_verdict(const std::vector<Finding>& findings) {
  const auto any = [&](AuditVerdict verdict) {
    return std::ranges::find(findings, verdict, &Finding::verdict) != findings.end();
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

void add_outside(std::vector<Outside>& sums, const Outside& part) {
  const auto sum = std::ranges::find(sums, part.origin, &Outside::origin);
  if (sum == sums.end()) {
    sums.push_back(part);
    return;
  }
  sum->protected_sites += part.protected_sites;
  sum->total_sites += part.total_sites;
}

} // namespace

Finding combine(const std::vector<Finding>& findings) {
  Finding sum{.verdict = joint_verdict(findings)};
  for (const Finding& finding : findings) {
    sum.mitigation = finding.mitigation;
    sum.protected_sites += finding.protected_sites;
    sum.total_sites += finding.total_sites;
    sum.incidental_sites += finding.incidental_sites;
    sum.undecided_sites += finding.undecided_sites;
    sum.unprotected.insert(sum.unprotected.end(), finding.unprotected.begin(),
                           finding.unprotected.end());
    for (const Outside& part : finding.outside) {
      add_outside(sum.outside, part);
    }
    if (sum.note.empty() && finding.verdict == sum.verdict) {
      sum.note = finding.note;
    }
  }
  return sum;
}

} // namespace flagcost::audit
