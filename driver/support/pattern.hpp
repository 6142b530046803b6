#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace flagcost {

// An ECMAScript regular expression that is applied to one line at a time.
class Pattern {
public:
  // Matching recurses per character, so longer lines are searched only this far.
  static constexpr std::size_t longest_line = 2000;

  // Throws Error if the expression is malformed.
  explicit Pattern(const std::string& expression);

  std::size_t groups() const;

  // The part of `line` that the first match has in this group; group 0 is the whole match.
  std::optional<std::string_view> find(std::string_view line, std::size_t group) const;

private:
  struct Compiled;
  std::shared_ptr<const Compiled> _compiled;
};

} // namespace flagcost
