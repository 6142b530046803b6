#pragma once

#include "support/files.hpp"
#include "support/text.hpp"

namespace flagcost::shim {

// Does the work of the stand-in that was started through `path`. Returns the exit code.
int stand_in(const fs::path& path, const Strings& arguments);

} // namespace flagcost::shim
