#pragma once

#include "audit/audit.hpp"

namespace flagcost::audit_report {

// The unprotected sites, one per line, under the reason that they share.
std::string site_list(const audit::Finding& finding, std::size_t width);

// Printable text, cut to this width with dots at the end.
std::string shortened(std::string text, std::size_t width);

} // namespace flagcost::audit_report
