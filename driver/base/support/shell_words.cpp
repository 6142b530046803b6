#include "base/support/shell_words.hpp"

#include "base/support/pattern.hpp"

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

std::vector<Pipeline> pipelines_of(std::string_view script) {
  static const Pattern token(
      R"re((?s)^(?:#[^\n]*|\\\n|\|\||(?:[<>]&|\\.|'[^']*'|\$(\((?:[^()]++|(?1))*\))|)re"
      R"re("(?:\$(?1)|\\.|[^"\\])*+"|`[^`]*`|[^\s;&|()\\])++|.))re");
  const Strings keywords{"{",    "}",  "!",     "if",    "then", "elif",
                         "else", "fi", "while", "until", "do",   "done"};
  std::vector<Pipeline> pipelines(1);
  bool is_piped = false;
  for (std::size_t at = 0; at < script.size();) {
    const std::string_view text = token.find(script.substr(at), 0).value_or(script.substr(at));
    Pipeline& last = pipelines.back();
    if (text == "||" || (text.size() == 1 && contains(";&()\n", text))) {
      is_piped = false;
      pipelines.resize(pipelines.size() + (last.words.empty() ? 0 : 1));
    } else if (!trim(text).empty() && text != "\\\n" && !text.starts_with('#') &&
               !(last.words.empty() && contains(keywords, text))) {
      last.start = last.words.empty() ? at : last.start;
      last.end = at + text.size();
      is_piped = is_piped || text == "|";
      append(last.words, is_piped ? Strings() : Strings{std::string(text)});
    }
    at += text.size();
  }
  std::erase_if(pipelines, [](const Pipeline& one) { return one.words.empty(); });
  return pipelines;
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
