#pragma once

#include "audit/command/report.hpp"
#include "support/terminal.hpp"

namespace flagcost::audit_report {

// For each mitigation, unless all are asked for.
constexpr std::size_t sites_shown = 10;

// One file in detail, or several side by side. Sites are listed for the mitigations that are
// partial or fail a requirement; with `all_sites`, for every required one, or for all if none is.
std::string to_table(const Report& report, const TerminalStyle& style, bool all_sites);

} // namespace flagcost::audit_report
