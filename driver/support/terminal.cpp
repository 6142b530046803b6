#include "support/terminal.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>

namespace flagcost {
namespace {

struct CodePoint {
  std::uint32_t value = 0;
  std::size_t bytes = 0; // 0: not UTF-8
};

CodePoint first_code_point(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  const auto bytes = static_cast<std::size_t>(std::countl_one(lead));
  if (bytes == 0) {
    return {lead, 1};
  }
  if (bytes == 1 || bytes > 4 || bytes > text.size()) {
    return {};
  }
  std::uint32_t value = lead & (0x7FU >> bytes);
  for (const char next : text.substr(1, bytes - 1)) {
    if ((next & 0xC0) != 0x80) {
      return {};
    }
    value = value << 6U | static_cast<std::uint32_t>(next & 0x3F);
  }
  constexpr std::array<std::uint32_t, 5> smallest{0, 0, 0x80, 0x800, 0x10000};
  const bool valid = value >= smallest[bytes] && value <= 0x10FFFF && value >> 11U != 0x1B;
  return valid ? CodePoint{value, bytes} : CodePoint{};
}

std::size_t columns_of(std::uint32_t code) {
  const auto within = [&](std::uint32_t low, std::uint32_t high) {
    return code >= low && code <= high;
  };
  if (within(0x300, 0x36F) || within(0x200B, 0x200F)) {
    return 0;
  }
  const bool wide = within(0x1100, 0x115F) || within(0x2E80, 0xA4CF) || within(0xAC00, 0xD7A3) ||
                    within(0xF900, 0xFAFF) || within(0xFF00, 0xFF60) || within(0x1F300, 0x1FAFF);
  return wide ? 2 : 1;
}

} // namespace

std::string TerminalStyle::paint(std::string_view text, Colour with) const {
  constexpr std::array codes{0, 1, 2, 31, 32, 33};
  if (!colour || with == Colour::none || text.empty()) {
    return std::string(text);
  }
  return fmt::format("\x1b[{}m{}\x1b[0m", codes.at(static_cast<std::size_t>(with)), text);
}

std::size_t utf8_length(std::string_view text) {
  std::size_t length = 0;
  for (std::size_t bytes = 1; bytes > 0 && length < text.size(); length += bytes) {
    bytes = first_code_point(text.substr(length)).bytes;
  }
  return length;
}

TerminalStyle style_for(int descriptor) {
  TerminalStyle style;
  if (isatty(descriptor) == 0) {
    return style;
  }
  const char* no_colour = std::getenv("NO_COLOR");
  const char* term = std::getenv("TERM");
  style.colour = (!no_colour || *no_colour == '\0') && (!term || std::string_view(term) != "dumb");
  winsize size{};
  if (ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col >= 40) {
    style.width = size.ws_col;
  }
  return style;
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const auto [code, bytes] = first_code_point(text);
    std::size_t taken = 1;
    if (bytes == 1 && (code == '\n' || code == '\t')) {
      result += ' ';
    } else if (bytes == 0 || code < 0x20 || (code >= 0x7F && code < 0xA0)) {
      result += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
    } else {
      taken = bytes;
      result += text.substr(0, bytes);
    }
    text.remove_prefix(taken);
  }
  return result;
}

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) {
    const auto [code, bytes] = first_code_point(text);
    width += columns_of(code);
    text.remove_prefix(std::max<std::size_t>(bytes, 1));
  }
  return width;
}

std::string pad_right(std::string_view text, std::size_t width) {
  return std::string(text).append(width - std::min(width, display_width(text)), ' ');
}

std::string pad_left(std::string_view text, std::size_t width) {
  return std::string(width - std::min(width, display_width(text)), ' ').append(text);
}

Strings wrap(std::string_view text, std::size_t width) {
  Strings result;
  for (const auto& word : split(text, ' ')) {
    if (word.empty()) {
      continue;
    }
    if (result.empty() || display_width(result.back()) + 1 + display_width(word) > width) {
      result.push_back(word);
    } else {
      result.back() += ' ' + word;
    }
  }
  return result;
}

std::string hanging(std::string_view label, std::string_view text, std::size_t width) {
  constexpr std::size_t narrowest = 20;
  const std::size_t indent = display_width(label);
  const Strings wrapped = wrap(printable(text), std::max(width, indent + narrowest) - indent);
  return std::string(label) + join(wrapped, '\n' + std::string(indent, ' ')) + '\n';
}

} // namespace flagcost
