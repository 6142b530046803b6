#pragma once

#include "support/text.hpp"

namespace flagcost {

// Splits as sh does, with quotes and backslashes but no expansion. Throws Error on an open quote.
Strings split_words(std::string_view text);

// Quotes where needed, so that both sh and split_words read back exactly these words.
std::string quote_word(std::string_view word);
std::string quote_words(const Strings& words);

} // namespace flagcost
