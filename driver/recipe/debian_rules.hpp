#pragma once

#include "recipe/recipe.hpp"

namespace flagcost::recipe {

// Makes the workload build a Debian package by its own rules and unpack the result. `package` is a
// name, or the path of a .dsc file or an unpacked source, from `folder`. Throws Error.
void build_by_debian_rules(Workload& workload, const std::string& package, const fs::path& folder);

// Such a workload with nothing to run, named after its package.
Workload debian_workload(const std::string& package, const fs::path& folder);

} // namespace flagcost::recipe
