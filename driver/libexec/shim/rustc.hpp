#pragma once

#include "build/shim/rust_command.hpp"

namespace flagcost::shim {

// Does the work of the stand-in of this name in `folder`, and returns the exit status.
int run_rust_tool(const fs::path& folder, const std::string& name, Strings arguments);

} // namespace flagcost::shim
