#pragma once

#include "recipe/recipe.hpp"

namespace flagcost::recipe {

// Keeps one value of a parameter, from NAME=VALUE. Throws Error with the choice's place.
void choose_value(Workload& workload, const Reference& choice);

// One workload for each combination of values, named like zstd:level=9. Throws Error.
std::vector<Workload> expand_parameters(const Workload& workload);

// The values of those of an expanded workload's parameters that a script names. Work that is shared
// between values sees only these.
std::map<std::string, std::string> values_named_in(const std::string& script,
                                                   const Workload& workload);

} // namespace flagcost::recipe
