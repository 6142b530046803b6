#include "report/page/escape.hpp"

#include "support/terminal.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace flagcost::report::page {
namespace {

bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

bool is_alphanumeric(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

// A direction mark could turn the number beside a name around, and XML forbids U+FFFE and U+FFFF.
bool is_disruptive(unsigned code) {
  return (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069) || code >= 0xFFFE;
}

std::string visible_line(std::string_view text) {
  if (std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; })) {
    return std::string(text);
  }
  std::string line = printable(text);
  const auto bits = [&](std::size_t at, unsigned mask) {
    return static_cast<unsigned char>(line[at]) & mask;
  };
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (bits(at, 0xF0) == 0xE0) { // the first of three bytes
      const unsigned code = bits(at, 0x0F) << 12U | bits(at + 1, 0x3F) << 6U | bits(at + 2, 0x3F);
      if (is_disruptive(code)) {
        line.replace(at, 3, fmt::format("\\u{:04x}", code));
      }
    }
  }
  return line;
}

std::string visible_lines(std::string_view text) {
  std::string result;
  for (std::size_t end = 0; (end = text.find_first_of("\n\t")) != std::string_view::npos;) {
    result += visible_line(text.substr(0, end)) + text[end];
    text.remove_prefix(end + 1);
  }
  return result + visible_line(text);
}

// GitHub makes links, mentions, references, formulas and emoji of these even after a backslash.
bool needs_code_span(std::string_view word) {
  for (std::size_t at = 0; at + 1 < word.size(); ++at) {
    if (word[at] == '#' && is_digit(word[at + 1])) {
      return true;
    }
  }
  const std::size_t colon = word.find(':');
  const std::size_t next_colon = word.find(':', colon + 1);
  const bool emoji = next_colon != std::string_view::npos && !contains(word, "::");
  return word.find_first_of("@$") != std::string_view::npos || contains(word, "://") ||
         contains(word, "www.") || (emoji && !is_digit(word[0]));
}

std::string markdown_word(std::string_view word) {
  if (needs_code_span(word)) {
    return fmt::format("`{}`", word);
  }
  std::string result;
  for (std::size_t at = 0; at < word.size(); ++at) {
    const bool inside = at > 0 && at + 1 < word.size() && is_alphanumeric(word[at - 1]) &&
                        is_alphanumeric(word[at + 1]);
    if (contains("\\*[]~#&", word.substr(at, 1)) || (word[at] == '_' && !inside)) {
      result += '\\';
    }
    result += word[at];
  }
  return result;
}

// "- ", "1. " and "---" would start a list or a rule.
void escape_block_start(std::string& line) {
  const std::size_t at = line.find_first_not_of("0123456789");
  if (at == std::string::npos) {
    return;
  }
  const bool numbered = at > 0 && (line[at] == '.' || line[at] == ')') &&
                        (at + 1 == line.size() || line[at + 1] == ' ');
  if (numbered || line[0] == '-' || line[0] == '+') {
    line.insert(at, "\\");
  }
}

bool starts_formula(std::string_view text) {
  constexpr std::array<std::string_view, 8> signs{"=", "+", "-", "@", "＝", "＋", "－", "＠"};
  text.remove_prefix(std::min(text.find_first_not_of(" \""), text.size()));
  return std::ranges::any_of(signs, [&](std::string_view sign) { return text.starts_with(sign); });
}

} // namespace

std::string markup_text(std::string_view text) {
  std::string result;
  for (const char c : visible_lines(text)) {
    switch (c) {
    case '&':
      result += "&amp;";
      break;
    case '<':
      result += "&lt;";
      break;
    case '>':
      result += "&gt;";
      break;
    case '"':
      result += "&quot;";
      break;
    case '\'':
      result += "&#39;";
      break;
    default:
      result += c;
    }
  }
  return result;
}

std::string markdown_text(std::string_view text) {
  // These end a word, so none of them is ever inside a code span, where dialects disagree.
  constexpr std::string_view breaks = " |`<>";
  constexpr std::array<std::string_view, breaks.size()> spelled{" ", "\\|", "\\`", "&lt;", "&gt;"};
  const std::string line = visible_line(text);
  std::string_view rest = trim(line);
  std::string result;
  for (std::size_t end = 0; (end = rest.find_first_of(breaks)) != std::string_view::npos;) {
    result += markdown_word(rest.substr(0, end));
    result += spelled.at(breaks.find(rest[end]));
    rest.remove_prefix(end + 1);
  }
  result += markdown_word(rest);
  escape_block_start(result);
  return result;
}

std::string markdown_block(std::string_view text) {
  std::string fence = "```";
  while (contains(text, fence)) {
    fence += fence;
  }
  return fmt::format("{0}sh\n{1}\n{0}\n", fence, visible_lines(text));
}

std::string csv_field(std::string_view text) {
  // Where the comma is the decimal sign, spreadsheets start a new cell at every semicolon.
  Strings parts = split(visible_line(text), ';');
  for (auto& part : parts) {
    if (starts_formula(part)) {
      part.insert(0, "'");
    }
  }
  const std::string field = join(parts, ";");
  const bool bare = field.find_first_of(",\";") == std::string::npos && trim(field) == field;
  return bare ? field : '"' + replace_all(field, "\"", "\"\"") + '"';
}

} // namespace flagcost::report::page
