#include "audit/command.hpp"

namespace flagcost::audit {

Requirement parse_requirement(std::string_view text) {
  const std::size_t colon = text.find(':');
  Requirement requirement{std::string(text.substr(0, colon))};
  require_known(requirement.mitigation, mitigation_names(), "--require {}: unknown mitigation",
                printable(text));
  if (colon != std::string_view::npos) {
    std::string_view number = text.substr(colon + 1);
    number.remove_suffix(number.ends_with('%') ? 1 : 0);
    const auto percent = parse_number(number);
    if (!percent || *percent < 0 || *percent > 100) {
      fail("--require {}: give a percentage from 0 to 100, as in {}:95", printable(text),
           requirement.mitigation);
    }
    requirement.percent = *percent;
  }
  return requirement;
}

bool meets(const Finding& finding, const Requirement& requirement) {
  if (finding.verdict == AuditVerdict::full || finding.verdict == AuditVerdict::no_sites) {
    return true;
  }
  if (finding.verdict == AuditVerdict::unverifiable || finding.total_sites == 0) {
    return false;
  }
  return 100 * static_cast<double>(finding.protected_sites) /
             static_cast<double>(finding.total_sites) >=
         requirement.percent;
}

std::vector<GateResult> apply_gate(const std::vector<Requirement>& requirements,
                                   const std::vector<FileAudit>& files) {
  std::vector<GateResult> results;
  for (const Requirement& requirement : requirements) {
    for (const FileAudit& file : files) {
      const Finding* finding = find_by(file.findings, requirement.mitigation, &Finding::mitigation);
      results.push_back({&requirement, &file, finding, meets(*finding, requirement)});
    }
  }
  return results;
}

} // namespace flagcost::audit
