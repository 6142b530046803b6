#pragma once

#include "base/support/escape.hpp"

#include <iterator>
#include <type_traits>

namespace flagcost {

// Builds HTML, SVG or XML. Tags can only come from a format string that is known at compile time,
// and every argument is escaped, so no caller can forget to.
class Markup {
  template <typename Value>
  using Escaped = std::conditional_t<std::is_arithmetic_v<Value>, Value, std::string>;

public:
  template <typename... Args>
  void add(fmt::format_string<Escaped<Args>...> format, const Args&... args) {
    fmt::format_to(std::back_inserter(_text), format, escaped(args)...);
  }

  // Adds text without escaping it: a style sheet or script of the program, or another's result.
  void add_markup(std::string_view markup) { _text += markup; }

  std::string take() { return std::move(_text); }

private:
  template <typename Value>
  static Escaped<Value> escaped(const Value& value) {
    if constexpr (std::is_arithmetic_v<Value>) {
      return value;
    } else {
      return escape(value, "&<>\"'\n\t", {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;", "\n", "\t"});
    }
  }

  std::string _text;
};

} // namespace flagcost
