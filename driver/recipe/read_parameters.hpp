#pragma once

#include "recipe/toml_table.hpp"

namespace flagcost::recipe {

// Reads the keys `parameters` and `cpus`, which may name one.
void read_parameters(const TomlTable& table, Workload& workload);

} // namespace flagcost::recipe
