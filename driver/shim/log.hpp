#pragma once

#include "shim/setup.hpp"

namespace flagcost::shim {

void start_log(const fs::path& folder);
void append_to_log(const fs::path& folder, const Invocation& invocation);

} // namespace flagcost::shim
