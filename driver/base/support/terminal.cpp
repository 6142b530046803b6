#include "base/support/terminal.hpp"

#include "base/support/environment.hpp"

#include <sys/ioctl.h>
#include <unistd.h>
#include <utf8proc.h>

#include <array>
#include <cstring>

namespace flagcost {
namespace {

struct Character {
  utf8proc_int32_t code_point = -1; // stays negative for a byte that is not UTF-8
  std::string_view bytes;
};

inline Character first_character(std::string_view text) {
  if (static_cast<unsigned char>(text.front()) < 0x80) { // this spares most text the call
    return {text.front(), text.substr(0, 1)};
  }
  utf8proc_int32_t code_point = -1;
  const auto size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                     std::ssize(text), &code_point);
  return {code_point, text.substr(0, size > 0 ? static_cast<std::size_t>(size) : 1)};
}

} // namespace

std::string TerminalStyle::paint(std::string_view text, Tone with) const {
  constexpr std::array codes{0, 1, 2, 31, 32, 33};
  if (!colour || with == Tone::plain || text.empty()) {
    return std::string(text);
  }
  return fmt::format("\x1b[{}m{}\x1b[0m", codes.at(static_cast<std::size_t>(with)), text);
}

std::size_t utf8_length(std::string_view text) {
  std::size_t length = 0;
  while (length < text.size()) {
    const auto [code_point, bytes] = first_character(text.substr(length));
    if (code_point < 0) {
      break;
    }
    length += bytes.size();
  }
  return length;
}

TerminalStyle style_for(int descriptor) {
  TerminalStyle style;
  if (isatty(descriptor) == 0) {
    return style;
  }
  style.colour = environment_variable("NO_COLOR").empty() && environment_variable("TERM") != "dumb";
  winsize size{};
  if (ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col >= 40) {
    style.width = size.ws_col;
  }
  return style;
}

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    fail("cannot write to standard output: {}", std::strerror(errno));
  }
}

std::string printable(std::string_view text, bool (*must_escape)(char32_t code_point)) {
  std::string result;
  while (!text.empty()) {
    const auto [code_point, bytes] = first_character(text);
    if (code_point == '\n' || code_point == '\t') {
      result += ' ';
    } else if (code_point < 0 || utf8proc_category(code_point) == UTF8PROC_CATEGORY_CC) {
      for (const char byte : bytes) {
        result += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
      }
    } else if (must_escape && must_escape(static_cast<char32_t>(code_point))) {
      result += fmt::format("\\u{:04x}", code_point);
    } else {
      result += bytes;
    }
    text.remove_prefix(bytes.size());
  }
  return result;
}

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) {
    const auto [code_point, bytes] = first_character(text);
    width += code_point < 0 ? 1 : static_cast<std::size_t>(utf8proc_charwidth(code_point));
    text.remove_prefix(bytes.size());
  }
  return width;
}

std::string pad_right(std::string_view text, std::size_t width) {
  return std::string(text).append(width - std::min(width, display_width(text)), ' ');
}

std::string ended_line(std::string line) {
  return line.erase(line.find_last_not_of(' ') + 1) + '\n';
}

Strings wrap(std::string_view text, std::size_t width) {
  Strings result;
  for (const auto& word : without(split(text, ' '), {""})) {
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

std::string listing_entry(const std::string& name, const Strings& paragraphs,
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
