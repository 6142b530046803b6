#include "support/pattern.hpp"

#include "support/error.hpp"

#include <regex>

namespace flagcost {

struct Pattern::Compiled {
  std::regex regex;
};

Pattern::Pattern(const std::string& expression) {
  try {
    _compiled = std::make_shared<const Compiled>(Compiled{std::regex(expression)});
  } catch (const std::regex_error& error) {
    fail("'{}' is not a regular expression: {}", expression, error.what());
  }
}

std::size_t Pattern::groups() const {
  return _compiled->regex.mark_count();
}

std::optional<std::string_view> Pattern::find(std::string_view line, std::size_t group) const {
  line = line.substr(0, 2000);
  std::cmatch match;
  if (!std::regex_search(line.begin(), line.end(), match, _compiled->regex) ||
      !match[group].matched) {
    return std::nullopt;
  }
  return std::string_view(match[group].first, match[group].second);
}

} // namespace flagcost
