#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace flagcost {

using Strings = std::vector<std::string>;

bool contains(std::string_view text, std::string_view part);
bool contains(const Strings& list, std::string_view item);
void append(Strings& list, const Strings& more);
// Appends the items that the list does not have yet.
void append_new(Strings& list, const Strings& more);

std::string_view trim(std::string_view text);
Strings split(std::string_view text, char separator);
// Splits at LF, CRLF or a lone CR. A final line break starts no further line.
Strings lines(std::string_view text);
std::string join(const Strings& parts, std::string_view separator);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

// Changes only ASCII letters.
std::string lower_case(std::string_view text);

// Writes a count with its noun, like "1 file" or "2 files".
std::string counted(std::size_t count, std::string_view noun);

// Reads the whole text as a finite number. The decimal sign is a point, whatever the locale.
std::optional<double> parse_number(std::string_view text);

// What the last digit of such a number is worth: 0.01 for "3.25".
double last_digit_step(std::string_view number);

// The candidate that a misspelt word most likely meant, if any is close.
std::optional<std::string> nearest(std::string_view word, const Strings& candidates);
// The end of a message about an unknown word: "did you mean 'x'?", or the list of candidates when
// none is close.
std::string suggestion(std::string_view word, const Strings& candidates);

} // namespace flagcost
