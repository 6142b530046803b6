#pragma once

#include "audit/policy/batch.hpp"

// Many files at a glance.
namespace flagcost::policy {

// How many files have each verdict for one mitigation.
struct Spread {
  std::size_t mitigation = 0; // an index into Batch::mitigations
  std::string name;
  std::array<std::size_t, enum_names(AuditVerdict{}).size()> files{};

  std::size_t with(AuditVerdict verdict) const {
    return files.at(static_cast<std::size_t>(verdict));
  }
  std::size_t with_any() const { return with(AuditVerdict::full) + with(AuditVerdict::partial); }
};

// For the mitigations that apply to the architecture of any file.
std::vector<Spread> spreads_of(const Batch& batch);
// Only those of the mitigations that some files have, and at least half of those with sites.
std::vector<Spread> usual_spreads(const Batch& batch);

struct WeakFile {
  const FileRow* row = nullptr;
  Strings lacks; // like "pie" and "fortify (7/9)"
};

// The ten files that fail the most requirements, and then lack the most of what is usual.
std::vector<WeakFile> worst_files(const Batch& batch);

} // namespace flagcost::policy
