#pragma once

#include "recipe/toml_table.hpp"

namespace flagcost::recipe {

Workload read_workload(const std::string& name, const TomlTable& table);

} // namespace flagcost::recipe
