#pragma once

#include "base/support/files.hpp"

namespace flagcost {

// The value of an environment variable. It is empty if the variable is not set.
std::string environment_variable(const std::string& name);

// The absolute path of every program on PATH that has this name, in the order of PATH. A name with
// a slash in it is taken as a path, as a shell does.
std::vector<fs::path> find_programs(const std::string& name);

} // namespace flagcost
