#pragma once

#include "audit/gate.hpp"
#include "support/terminal.hpp"

namespace flagcost::audit {

// All that one `flagcost audit` found. The files have the same mitigations in the same order.
struct Report {
  Scope scope = Scope::program;
  std::vector<FileAudit> files;
  std::vector<Requirement> requirements;
  Strings errors; // one for each file that could not be audited
};

// Bytes that are not UTF-8 become U+FFFD.
std::string to_json(const Report& report);

// Shows one file in detail, or several side by side. Sites are listed for the mitigations that are
// partial or fail a requirement. With `all_sites` they are listed for every required mitigation, or
// for all if none is required.
std::string to_table(const Report& report, const TerminalStyle& style, bool all_sites);

} // namespace flagcost::audit
