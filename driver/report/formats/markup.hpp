#pragma once

#include "report/formats/escape.hpp"

#include <iterator>
#include <type_traits>

namespace flagcost::report {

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

  // Adds text without escaping it. Use it only for the style sheets and script of the program.
  void add_asset(std::string_view asset) { _text += asset; }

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

} // namespace flagcost::report
