#pragma once

#include "support/terminal.hpp"

#include <utility>

namespace flagcost {

// One entry of a listing for the terminal: an indented name, and paragraphs in a column beside it.
inline std::string listing_entry(const std::string& name, const Strings& paragraphs,
                                 const TerminalStyle& style) {
  constexpr std::size_t name_width = 24;
  std::string label = pad_right("  " + printable(name) + " ", name_width);
  std::string text;
  for (const auto& paragraph : paragraphs) {
    if (!paragraph.empty()) {
      text += hanging(std::exchange(label, std::string(name_width, ' ')), paragraph, style.width);
    }
  }
  return text.empty() ? label + '\n' : text;
}

} // namespace flagcost
