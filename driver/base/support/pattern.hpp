#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct pcre2_real_code_8;

namespace flagcost {

// A regular expression of PCRE2 that is applied to the bytes of one line at a time.
class Pattern {
public:
  // Throws Error if the expression is malformed.
  explicit Pattern(const std::string& expression);

  // The number of capturing groups.
  std::size_t groups() const;

  // Finds the first match in `line` and returns the part of `line` that this group captured. Group
  // 0 is the whole match. Throws Error if the search needs too much backtracking.
  std::optional<std::string_view> find(std::string_view line, std::size_t group) const;

private:
  std::string _expression;
  std::shared_ptr<pcre2_real_code_8> _code;
};

} // namespace flagcost
