#pragma once

#include "support/text.hpp"

namespace flagcost::shim {

// Splits as gcc does. Unlike in sh, a backslash escapes between single quotes too.
Strings split_response(std::string_view text);
std::string join_response(const Strings& words);

// Replaces each @FILE by its words, at any depth. One that cannot be read stays, for the compiler
// to report. Throws Error if a file includes itself.
Strings expand_responses(const Strings& words);

} // namespace flagcost::shim
