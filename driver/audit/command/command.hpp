#pragma once

#include "audit/audit.hpp"

namespace flagcost {

struct AuditRequest {
  std::vector<fs::path> paths; // files and folders
  Strings requirements;        // MITIGATION[:PERCENT]
  audit::Scope scope = audit::Scope::program;
  bool json = false;
  bool all_sites = false;
};

// Prints the report and returns the exit status: 0, 1 if a requirement is not met, or 2 if some of
// the files could not be audited. Throws Error for bad usage, and if none could.
int run_audit(const AuditRequest& request);

} // namespace flagcost
