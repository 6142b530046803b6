#pragma once

#include "support/files.hpp"

namespace flagcost {

// The value of a variable, or empty.
std::string environment_variable(const std::string& name);

// Every program that a shell could mean by this name, first choice first, as absolute paths.
std::vector<fs::path> find_programs(const std::string& name);

} // namespace flagcost
