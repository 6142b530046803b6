#pragma once

#include "base/support/enum_names.hpp"
#include "base/support/text.hpp"

#include <cstdint>

namespace flagcost {

// How a piece of text is stressed. A terminal shows these as bold, dim, red, green and yellow.
enum class Tone : std::uint8_t { plain, strong, aside, bad, good, doubt };

constexpr auto enum_names(Tone /*type*/) {
  return std::array{"plain", "strong", "aside", "bad", "good", "doubt"};
}

// How text for one stream is laid out.
struct TerminalStyle {
  bool colour = false;
  std::size_t width = 100;

  std::string paint(std::string_view text, Tone with) const;
  std::string heading(std::string_view text) const { return paint(text, Tone::strong) + '\n'; }
};

// The style for a stream. A terminal gets its own width, and colour unless NO_COLOR is set. Any
// other stream gets 100 columns and no colour.
TerminalStyle style_for(int descriptor);

// Writes to standard output, or throws Error.
void print(std::string_view text);

// Makes text from another program or a file safe to print on one line. Line feeds and tabs become
// spaces. Other control characters, and bytes that are not UTF-8, become escapes like \x1b. Any
// further code point for which `must_escape` returns true becomes an escape like \u202e.
std::string printable(std::string_view text, bool (*must_escape)(char32_t code_point) = nullptr);

// The number of bytes at the start of the text that are valid UTF-8.
std::size_t utf8_length(std::string_view text);

// The number of terminal columns that printable text takes.
std::size_t display_width(std::string_view text);
std::string pad_right(std::string_view text, std::size_t width);
// Ends a line of a table, without the padding of its last cell.
std::string ended_line(std::string line);

// Breaks text into lines at spaces. A word that is longer than `width` stays whole on a line of its
// own, so that flags and paths can be copied.
Strings wrap(std::string_view text, std::size_t width);

// Lays out a paragraph with a hanging indent: the label, and to its right the text, made printable
// and wrapped. The result ends in a line break.
std::string hanging(std::string_view label, std::string_view text, std::size_t width);

// One entry of a listing for the terminal: an indented name, and paragraphs in a column beside it.
std::string listing_entry(const std::string& name, const Strings& paragraphs,
                          const TerminalStyle& style);

} // namespace flagcost
