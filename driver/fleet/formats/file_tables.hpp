#pragma once

#include "audit/audit.hpp"
#include "support/terminal.hpp"

// The terminal's tables of one file or a few.
namespace flagcost::fleet {

std::string in_detail(const audit::FileAudit& file, audit::Scope scope, const TerminalStyle& style);

// The files have the same mitigations in the same order.
std::string side_by_side(const std::vector<audit::FileAudit>& files, audit::Scope scope,
                         const TerminalStyle& style);

// Lists unprotected sites, one per line, under the reason that they share. There are `count` in
// all.
std::string site_list(const std::vector<audit::Site>& sites, std::uint64_t count,
                      std::size_t width);

} // namespace flagcost::fleet
