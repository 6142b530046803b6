#pragma once

#include <string>
#include <string_view>

namespace flagcost {

struct TranslatedPattern {
  std::string text;
  std::size_t groups = 0;
  // Whether it repeats something that can match no text, as `(a*)+` does. RE2 accepts that, but
  // does not give the groups what a backtracking engine gives them.
  bool repeats_empty_match = false;
};

// Rewrites an ECMAScript expression, as libstdc++ 12 reads it, in syntax that has one meaning in
// both RE2 and PCRE2. Throws Error if the expression is malformed.
//
// Inside a look-ahead, the translation follows ECMAScript and not two faults of libstdc++: that `^`
// and `\b` may take the start of the look-ahead for the start of the line, and that a group keeps
// what it captured in an attempt that was given up.
TranslatedPattern translate_pattern(std::string_view expression);

} // namespace flagcost
