#pragma once

#include "support/text.hpp"

namespace flagcost {

// The line or two of a failed program's output that most likely say why, made short.
std::string error_excerpt(std::string_view output);

} // namespace flagcost
