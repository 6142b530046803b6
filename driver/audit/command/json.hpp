#pragma once

#include "audit/command/report.hpp"

namespace flagcost::audit_report {

// Bytes that are not UTF-8 become U+FFFD.
std::string to_json(const Report& report);

} // namespace flagcost::audit_report
