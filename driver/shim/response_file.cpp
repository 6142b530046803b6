#include "shim/command_line.hpp"
#include "support/shell_words.hpp"

namespace flagcost::shim {
namespace {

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
    expand_into(result, split_words(*text, Quoting::response_file), open_files);
    open_files.pop_back();
  }
}

} // namespace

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
