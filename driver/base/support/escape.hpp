#pragma once

#include "base/support/terminal.hpp"

// The parts of escaping that several formats share. Each format adds its own special characters.
namespace flagcost {

// Makes text one line in which control characters and bytes that are not UTF-8 are visible escapes.
// So are direction marks, which could reverse the number beside a name, and what XML forbids.
inline std::string visible_line(std::string_view text) {
  if (std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; })) {
    return std::string(text); // nearly all text is like this, and a large report has a lot of it
  }
  return printable(text, [](char32_t code) {
    return (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069) ||
           code == 0xFFFE || code == 0xFFFF;
  });
}

// Replaces each character of `specials` by the spelling at the same position, and passes the text
// between them through `escape_rest`.
inline std::string escape(std::string_view text, std::string_view specials,
                          std::initializer_list<std::string_view> spellings,
                          std::string (*escape_rest)(std::string_view) = visible_line) {
  std::string result;
  for (std::size_t end = 0; (end = text.find_first_of(specials)) != std::string_view::npos;) {
    result.append(escape_rest(text.substr(0, end)))
        .append(std::data(spellings)[specials.find(text[end])]);
    text.remove_prefix(end + 1);
  }
  return result.append(escape_rest(text));
}

} // namespace flagcost
