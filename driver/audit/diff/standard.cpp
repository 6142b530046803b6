#include "audit/diff/standard.hpp"

#include "audit/diff/loss.hpp"

namespace flagcost::diff {

std::string Standard::peers_of(const audit::FileAudit& file) {
  const bool is_linked = file.kind <= binary::BinaryKind::shared_library;
  return fmt::format("{} {}", file.architecture, is_linked ? "linked" : "objects");
}

void Standard::add(const audit::FileAudit& file) {
  for (const std::string& peers : {peers_of(file), std::string()}) {
    for (const Finding& finding : file.findings) {
      Files& files = _files[peers][finding.mitigation];
      if (finding.verdict <= AuditVerdict::absent) {
        ++files.with_sites;
        files.mostly_protected += share_protected(finding) >= most_sites ? 1 : 0;
        files.full += finding.verdict == AuditVerdict::full ? 1 : 0;
      } else if (finding.verdict == AuditVerdict::no_sites &&
                 audit::mitigation_named(finding.mitigation).any_miss_is_a_loss) {
        files = {files.with_sites + 1, files.mostly_protected + 1, files.full + 1};
      }
    }
  }
}

std::optional<AuditVerdict> Standard::missed_by(const std::string& peers,
                                                const std::string& mitigation, AuditVerdict verdict,
                                                double share) const {
  if (_files.empty()) {
    return std::nullopt;
  }
  const Files& files = _files.at(_files.contains(peers) ? peers : "").at(mitigation);
  const auto is_usual = [&](std::size_t count) {
    return count > 0 && static_cast<double>(count) >= share * static_cast<double>(files.with_sites);
  };
  if (is_usual(files.full) &&
      (verdict == AuditVerdict::partial || verdict == AuditVerdict::absent)) {
    return AuditVerdict::full;
  }
  return is_usual(files.mostly_protected) && verdict == AuditVerdict::absent
             ? std::optional(AuditVerdict::partial)
             : std::nullopt;
}

} // namespace flagcost::diff
