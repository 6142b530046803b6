#pragma once

// The `audit` command, apart from its command line: the gate of --require, which decides the exit
// status, and the formats of the report.

#include "audit/audit.hpp"
#include "support/terminal.hpp"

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

// Judges every file by every requirement. The files were audited for all mitigations.
std::vector<GateResult> apply_gate(const std::vector<Requirement>& requirements,
                                   const std::vector<FileAudit>& files);

// All that one `flagcost audit` found. The files have the same mitigations in the same order.
struct Report {
  Scope scope = Scope::program;
  std::vector<FileAudit> files;
  std::vector<Requirement> requirements;
  Strings errors;      // one for each file that could not be audited
  Strings debug_files; // those in the folders, which hold no code to audit
};

// Bytes that are not UTF-8 become U+FFFD.
std::string to_json(const Report& report);

// Shows one file in detail, or several side by side. Sites are listed for the mitigations that are
// partial or fail a requirement. With `all_sites` they are listed for every required mitigation, or
// for all if none is required.
std::string to_table(const Report& report, const TerminalStyle& style, bool all_sites);

// Audits files and folders. A file that cannot be audited is one of the report's errors.
Report audit_paths(const std::vector<fs::path>& paths, const Options& options);

// Replaces each folder by the ELF files and archives below it. Throws Error if it has none.
std::vector<fs::path> expand_paths(const std::vector<fs::path>& paths);

} // namespace flagcost::audit
