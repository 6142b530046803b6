#pragma once

#include "audit/mitigations/audit.hpp"

namespace flagcost::diff {

// Counts how many files of a release have each mitigation. A new file must have what most of them
// have.
class Standard {
public:
  void add(const audit::FileAudit& file);

  // Returns the verdict that at least this share of the release's files have, if it is better than
  // `verdict`. `peers` comes from peers_of.
  std::optional<AuditVerdict> missed_by(const std::string& peers, const std::string& mitigation,
                                        AuditVerdict verdict, double share) const;
  // Names the files that this one is measured against: a module is not built like a program.
  static std::string peers_of(const audit::FileAudit& file);

private:
  struct Files {
    std::size_t with_sites = 0;
    std::size_t mostly_protected = 0;
    std::size_t full = 0;
  };

  // By peers and mitigation. The empty name stands for all files.
  std::map<std::string, std::map<std::string, Files>> _files;
};

} // namespace flagcost::diff
