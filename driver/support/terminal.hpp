#pragma once

#include "support/text.hpp"

#include <cstdint>

namespace flagcost {

enum class Colour : std::uint8_t { none, bold, dim, red, green, yellow };

// How text for one stream is laid out.
struct TerminalStyle {
  bool colour = false;
  std::size_t width = 100;

  std::string paint(std::string_view text, Colour with) const;
};

// The style for a stream. A terminal gets its own width, and colour unless NO_COLOR is set. Any
// other stream gets 100 columns and no colour.
TerminalStyle style_for(int descriptor);

// Makes text from another program or a file safe to print on one line. Line feeds and tabs become
// spaces. Other control characters, and bytes that are not UTF-8, become escapes like \x1b. Any
// further code point for which `must_escape` returns true becomes an escape like \u202e.
std::string printable(std::string_view text, bool (*must_escape)(char32_t code_point) = nullptr);

// The number of bytes at the start of the text that are valid UTF-8.
std::size_t utf8_length(std::string_view text);

// The number of terminal columns that printable text takes.
std::size_t display_width(std::string_view text);
std::string pad_right(std::string_view text, std::size_t width);
std::string pad_left(std::string_view text, std::size_t width);

// Breaks text into lines at spaces. A word that is longer than `width` stays whole on a line of its
// own, so that flags and paths can be copied.
Strings wrap(std::string_view text, std::size_t width);

// Lays out a paragraph with a hanging indent: the label, and to its right the text, made printable
// and wrapped. The result ends in a line break.
std::string hanging(std::string_view label, std::string_view text, std::size_t width);

} // namespace flagcost
