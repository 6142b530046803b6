#pragma once

#include "base/support/error.hpp"
#include "base/support/lists.hpp"

#include <optional>
#include <string_view>

namespace flagcost {

bool contains(std::string_view text, std::string_view part);
bool contains(const Strings& list, std::string_view item);
// Appends the items that the list does not have yet.
void append_new(Strings& list, const Strings& more);
// Returns each text once, in the order given, and leaves out the empty one.
Strings distinct(const Strings& list);
// Returns the list without the items that are in `unwanted`.
Strings without(Strings list, const Strings& unwanted);

std::string_view trim(std::string_view text);
Strings split(std::string_view text, char separator);
// Splits at LF, CRLF or a lone CR. A final line break starts no further line.
Strings lines(std::string_view text);
// Removes the first such line from the text, with its line break, and returns it. A loop over this
// needs no memory, however many lines there are.
std::string_view take_line(std::string_view& text);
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
// Throws Error unless the word is a known one. The message is the `problem`, followed by "did you
// mean 'x'?", or by the known words if none is close.
template <typename... Args>
void require_known(std::string_view word, const Strings& known, fmt::format_string<Args...> problem,
                   Args&&... args) {
  if (!contains(known, word)) {
    const auto meant = nearest(word, known);
    fail("{}; {}", fmt::format(problem, std::forward<Args>(args)...),
         meant ? "did you mean '" + *meant + "'?" : "choose from: " + join(known, ", "));
  }
}

} // namespace flagcost
