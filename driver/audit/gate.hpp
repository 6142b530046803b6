#pragma once

#include "audit/audit.hpp"

// The gate of --require, which decides the exit status.
namespace flagcost::audit {

struct Requirement {
  std::string mitigation;
  double percent = 100; // the share of the sites that must be protected
};

// Parses MITIGATION[:PERCENT]. Throws Error.
Requirement parse_requirement(std::string_view text);

// `full` and `no-sites` always pass and `unverifiable` never. Otherwise the counts decide.
bool meets(const Finding& finding, const Requirement& requirement);

struct GateResult {
  const Requirement* requirement = nullptr;
  const FileAudit* file = nullptr;
  const Finding* finding = nullptr;
  bool passed = false;
};

// Judges every file by every requirement.
std::vector<GateResult> apply_gate(const std::vector<Requirement>& requirements,
                                   const std::vector<FileAudit>& files);

} // namespace flagcost::audit
