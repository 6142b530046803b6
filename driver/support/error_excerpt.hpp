#pragma once

#include "support/text.hpp"

namespace flagcost {

// Picks the line or two of a failed program's output that most likely say why it failed, and cuts
// them to a length that fits in a message.
std::string error_excerpt(std::string_view output);

} // namespace flagcost
