#pragma once

#include <string>
#include <string_view>

namespace flagcost::run {

// Returns the text as a terminal shows it: without the escape sequences for colours, links and the
// like. One that moves the cursor along a line leaves a space.
std::string without_colours(std::string_view text);

} // namespace flagcost::run
