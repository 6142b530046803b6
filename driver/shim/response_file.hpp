#pragma once

#include "support/text.hpp"

namespace flagcost::shim {

// The text of a response file: a file of arguments that a compiler reads when it is given @FILE.
std::string join_response(const Strings& words);

// Replaces each @FILE by its words, at any depth. An @FILE that cannot be read is left for the
// compiler to report. Throws Error if a file includes itself.
Strings expand_responses(const Strings& words);

} // namespace flagcost::shim
