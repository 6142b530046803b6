#pragma once

#include "audit/policy/batch.hpp"

// Many files at a glance.
namespace flagcost::policy {

// How many files have each verdict for one mitigation.
struct Spread {
  std::size_t mitigation = 0; // an index into audit::mitigation_names
  std::array<std::size_t, enum_names(AuditVerdict{}).size()> files{};

  std::size_t with(AuditVerdict verdict) const {
    return files.at(static_cast<std::size_t>(verdict));
  }
  std::size_t with_any() const { return with(AuditVerdict::full) + with(AuditVerdict::partial); }
};

// For the mitigations that apply to the architecture of any file.
std::vector<Spread> spreads_of(const std::vector<FileRow>& rows);

struct WeakFile {
  const FileRow* row = nullptr;
  Strings lacks; // like "pie" and "fortify (7/9)"
};

// The ten files that fail the most requirements, and then lack the most of what is usual: of the
// mitigations that at least half of the files with sites have.
std::vector<WeakFile> worst_files(const std::vector<FileRow>& rows);

} // namespace flagcost::policy
