#pragma once

#include "support/enum_names.hpp"

#include <cstdint>

namespace flagcost {

// How much of the code that needs a mitigation has it.
enum class AuditVerdict : std::uint8_t { full, partial, absent, no_sites, unverifiable };

constexpr auto enum_names(AuditVerdict /*type*/) {
  return std::array{"full", "partial", "absent", "no-sites", "unverifiable"};
}

} // namespace flagcost
