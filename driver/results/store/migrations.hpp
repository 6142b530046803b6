#pragma once

#include <nlohmann/json_fwd.hpp>

namespace flagcost {

// Rewrites a study's document of an older format as the current format has it.
void migrate_study(nlohmann::json& study, int format);

} // namespace flagcost
