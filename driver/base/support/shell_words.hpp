#pragma once

#include "base/support/text.hpp"

#include <cstdint>

namespace flagcost {

// In a compiler's response file, unlike in sh, a backslash escapes any character even between
// quotes, and the end of the text closes a quote.
enum class Quoting : std::uint8_t { shell, response_file };

// Splits at white space, and understands quotes and backslashes but expands nothing. Throws Error
// if a quote is never closed.
Strings split_words(std::string_view text, Quoting quoting = Quoting::shell);

// Quotes where needed, so that both sh and split_words read back exactly these words.
std::string quote_word(std::string_view word);
std::string quote_words(const Strings& words);

// Takes options out of a command line, each with its value. That may be the next word, or be joined
// to the option as in -j4 and --jobs=4.
Strings without_options(const Strings& words, const Strings& options);

} // namespace flagcost
