#pragma once

#include "recipe/recipe.hpp"

// A workload exactly as it was run, as JSON, so that a result file can have it built again.
namespace flagcost::recipe {

std::string to_stored(const Workload& workload);
// Throws Error.
Workload from_stored(const std::string& text);

} // namespace flagcost::recipe
