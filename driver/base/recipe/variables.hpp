#pragma once

#include "base/recipe/recipe.hpp"

// Reads and adds up the variables of variants.
namespace flagcost::recipe {

// Whether a shell would take the word for an assignment.
bool is_variable(std::string_view word);

// Returns NAME=value, in which the libraries to preload have absolute paths and colons between
// them. Of the files that a pattern matches, it takes the latest version. Throws Error.
std::string read_variable(const std::string& name, const std::string& value,
                          const fs::path& folder);

// Adds a setting. A variable that holds a list gets the items of both. Any other takes the new
// value, and the variable as it was is returned if that differs.
std::optional<std::string> add_setting(Strings& settings, const std::string& setting);

} // namespace flagcost::recipe
