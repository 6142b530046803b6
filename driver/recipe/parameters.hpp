#pragma once

#include "recipe/recipe.hpp"

// A workload with parameters is short for one workload for each combination of their values.
namespace flagcost::recipe {

// Leaves a parameter only the value that NAME=VALUE chooses. Throws Error with the choice's place.
void choose_value(Workload& workload, const Reference& choice);

// Returns one workload for each combination of values, named like zstd:level=9. Throws Error.
std::vector<Workload> expand_parameters(const Workload& workload);

// The parameters of an expanded workload that a script uses, with their values. Workloads that
// agree in these can share the script's work.
std::map<std::string, std::string> values_named_in(const std::string& script,
                                                   const Workload& workload);

} // namespace flagcost::recipe
