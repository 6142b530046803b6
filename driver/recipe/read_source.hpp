#pragma once

#include "recipe/toml_table.hpp"

namespace flagcost::recipe {

// Reads the key `source` of a workload.
Source read_source(const TomlTable& workload);

} // namespace flagcost::recipe
