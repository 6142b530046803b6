#include "base/support/shell_words.hpp"
#include "build/shim/command_line.hpp"

namespace flagcost::shim {

Strings expand_responses(const Strings& words, const Strings& open_files) {
  Strings result;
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
    Strings now_open = open_files;
    now_open.push_back(word);
    append(result, expand_responses(split_words(*text, Quoting::response_file), now_open));
  }
  return result;
}

std::string join_response(const Strings& words) {
  std::string text;
  for (const auto& word : words) {
    text += '"' + replace_all(replace_all(word, "\\", "\\\\"), "\"", "\\\"") + "\"\n";
  }
  return text;
}

} // namespace flagcost::shim
