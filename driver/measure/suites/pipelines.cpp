#include "measure/suites/pipelines.hpp"

#include "base/support/pattern.hpp"

namespace flagcost::suites {

std::vector<Pipeline> pipelines_of(std::string_view script) {
  static const Pattern token(
      R"re((?s)^(?:#[^\n]*|\\\n|\|\||\d*>[>&|]?|(?:<&|\\.|'[^']*'|\$(\((?:[^()]++|(?1))*\))|)re"
      R"re("(?:\$(?1)|\\.|[^"\\])*+"|`[^`]*`|[^\s;&|()\\>])++|.))re");
  static const Pattern redirection(R"(^\d*>)");
  const Strings keywords{"{",    "}",  "!",     "if",    "then", "elif",
                         "else", "fi", "while", "until", "do",   "done"};
  std::vector<Pipeline> pipelines(1);
  bool is_piped = false;
  bool awaits_file = false; // to which output is redirected
  int open_loops = 0;
  for (std::size_t at = 0; at < script.size();) {
    const std::string_view text = token.find(script.substr(at), 0).value_or(script.substr(at));
    Pipeline& last = pipelines.back();
    if (text == "||" || (text.size() == 1 && contains(";&()\n", text))) {
      is_piped = awaits_file = false;
      pipelines.resize(pipelines.size() + (last.words.empty() ? 0 : 1));
    } else if (last.words.empty() && contains(keywords, text)) {
      open_loops += (text == "do" ? 1 : 0) - (text == "done" ? 1 : 0);
    } else if (!trim(text).empty() && text != "\\\n" && !text.starts_with('#')) {
      last.is_in_loop = open_loops > 0;
      last.start = last.words.empty() ? at : last.start;
      last.end = at + text.size();
      is_piped = is_piped || text == "|";
      const bool is_file = std::exchange(awaits_file, redirection.find(text, 0).has_value());
      append(last.words,
             is_piped || is_file || awaits_file ? Strings() : Strings{std::string(text)});
    }
    at += text.size();
  }
  std::erase_if(pipelines, [](const Pipeline& one) { return one.words.empty(); });
  return pipelines;
}

} // namespace flagcost::suites
