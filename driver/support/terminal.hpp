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

// Colour only on a terminal and without NO_COLOR; the terminal's width, else 100 columns.
TerminalStyle style_for(int descriptor);

// Foreign text made safe to print on one line: control characters and bytes that are not UTF-8
// become visible escapes.
std::string printable(std::string_view text);

// How many bytes at the start are UTF-8.
std::size_t utf8_length(std::string_view text);

// Columns that printable text takes.
std::size_t display_width(std::string_view text);
std::string pad_right(std::string_view text, std::size_t width);
std::string pad_left(std::string_view text, std::size_t width);

// Breaks at spaces. A longer word keeps a line to itself, so that flags and paths can be copied.
Strings wrap(std::string_view text, std::size_t width);

// The label, then the printable text wrapped under its own first column, with a final line break.
std::string hanging(std::string_view label, std::string_view text, std::size_t width);

} // namespace flagcost
