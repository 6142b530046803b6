#pragma once

#include "audit/mitigations/audit.hpp"
#include "output/document/document.hpp"

// The terminal's tables of one file or a few.
namespace flagcost::output {

Document in_detail(const audit::FileAudit& file, audit::Scope scope);

// The files have the same mitigations in the same order.
Document side_by_side(const std::vector<audit::FileAudit>& files, audit::Scope scope);

// Lists unprotected sites, one per line, under the reason that they share. There are `count` in
// all.
std::string site_list(const std::vector<Site>& sites, std::uint64_t count, std::size_t width);

} // namespace flagcost::output
