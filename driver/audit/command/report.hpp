#pragma once

#include "audit/command/gate.hpp"

namespace flagcost::audit_report {

// All that one `flagcost audit` found. The files have the same mitigations in the same order.
struct Report {
  audit::Scope scope = audit::Scope::program;
  std::vector<audit::FileAudit> files;
  std::vector<Requirement> requirements;
  Strings errors; // one for each file that could not be audited

  std::string_view scope_name() const { return scope == audit::Scope::all ? "all" : "program"; }
};

} // namespace flagcost::audit_report
