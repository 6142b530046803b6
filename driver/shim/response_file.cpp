#include "shim/response_file.hpp"

#include "support/error.hpp"
#include "support/files.hpp"

namespace flagcost::shim {
namespace {

bool separates_words(char c) {
  return contains(" \t\n\r\f\v", {&c, 1});
}

void expand_into(Strings& result, const Strings& words, Strings& open_files) {
  for (const auto& word : words) {
    std::error_code ignored;
    const bool names_file = word.starts_with('@') && fs::is_regular_file(word.substr(1), ignored);
    const auto text = names_file ? try_read_file(word.substr(1)) : std::nullopt;
    if (!text) {
      result.push_back(word);
      continue;
    }
    if (contains(open_files, word)) {
      fail("the response file {} includes itself", word.substr(1));
    }
    open_files.push_back(word);
    expand_into(result, split_response(*text), open_files);
    open_files.pop_back();
  }
}

} // namespace

Strings split_response(std::string_view text) {
  Strings words;
  bool in_word = false;
  char quote = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (quote == 0 && separates_words(c)) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) {
      words.emplace_back();
    }
    if (c == '\\') {
      words.back() += text.substr(++i, 1);
    } else if (quote == 0 && (c == '\'' || c == '"')) {
      quote = c;
    } else if (quote != 0 && c == quote) {
      quote = 0;
    } else {
      words.back() += c;
    }
  }
  return words;
}

std::string join_response(const Strings& words) {
  std::string text;
  for (const auto& word : words) {
    text += '"' + replace_all(replace_all(word, "\\", "\\\\"), "\"", "\\\"") + "\"\n";
  }
  return text;
}

Strings expand_responses(const Strings& words) {
  Strings result;
  Strings open_files;
  expand_into(result, words, open_files);
  return result;
}

} // namespace flagcost::shim
