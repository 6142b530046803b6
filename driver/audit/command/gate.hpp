#pragma once

#include "audit/audit.hpp"

namespace flagcost::audit_report {

struct Requirement {
  std::string mitigation;
  double percent = 100; // of the sites
};

// From MITIGATION[:PERCENT]. Throws Error.
Requirement parse_requirement(std::string_view text);

// `full` and `no-sites` always pass and `unverifiable` never. Otherwise the counts decide.
bool meets(const audit::Finding& finding, const Requirement& requirement);

struct GateResult {
  const Requirement* requirement = nullptr;
  const audit::FileAudit* file = nullptr;
  const audit::Finding* finding = nullptr;
  bool passed = false;
};

// Every requirement on every file.
std::vector<GateResult> apply_gate(const std::vector<Requirement>& requirements,
                                   const std::vector<audit::FileAudit>& files);

} // namespace flagcost::audit_report
