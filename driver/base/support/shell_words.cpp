#include "base/support/shell_words.hpp"

#include <cctype>

namespace flagcost {

Strings split_words(std::string_view text, Quoting quoting) {
  Strings words;
  bool in_word = false;
  char quote = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (quote == 0 && std::isspace(static_cast<unsigned char>(c)) != 0) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) {
      words.emplace_back();
    }
    const bool escapes =
        c == '\\' && i + 1 < text.size() &&
        (quote == 0 || (quote == '"' && contains("\"\\$`", text.substr(i + 1, 1))));
    if (escapes || (c == '\\' && quoting == Quoting::response_file)) {
      words.back() += text.substr(++i, 1);
    } else if (quote == 0 && (c == '\'' || c == '"')) {
      quote = c;
    } else if (quote != 0 && c == quote) {
      quote = 0;
    } else {
      words.back() += c;
    }
  }
  if (quote != 0 && quoting == Quoting::shell) {
    fail("the {} quote is never closed in: {}", quote, text);
  }
  return words;
}

std::string quote_word(std::string_view word) {
  const auto is_plain = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || contains("_-+=,./:@%", {&c, 1});
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) {
    return std::string(word);
  }
  return "'" + replace_all(word, "'", "'\\''") + "'";
}

std::string quote_words(const Strings& words) {
  return join(transformed(words, quote_word), " ");
}

Strings without_options(const Strings& words, const Strings& options) {
  Strings kept;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::string& word = words[at];
    if (contains(options, word)) {
      ++at;
    } else if (!contains(options, word.substr(0, word.starts_with("--") ? word.find('=') : 2))) {
      kept.push_back(word);
    }
  }
  return kept;
}

} // namespace flagcost
