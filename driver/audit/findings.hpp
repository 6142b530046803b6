#pragma once

#include "audit/check.hpp"

namespace flagcost::audit {

// Turns the tallies of these mitigations into verdicts, and gives their sites names and lines.
std::vector<Finding> findings_of(const Survey& survey, const Strings& mitigations);

} // namespace flagcost::audit
