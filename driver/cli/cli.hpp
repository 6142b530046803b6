#pragma once

#include "support/text.hpp"

namespace flagcost::cli {

// Does what the arguments say, reports any error, and returns the exit status.
int run_program(const Strings& arguments);

} // namespace flagcost::cli
