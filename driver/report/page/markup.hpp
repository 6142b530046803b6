#pragma once

#include "report/page/escape.hpp"

#include <fmt/core.h>

#include <iterator>
#include <type_traits>

namespace flagcost::report::page {

// HTML or SVG under construction. Tags can only come from a format known at compile time, and every
// argument is escaped, so no caller can forget to.
class Markup {
  template <typename Value>
  using Escaped = std::conditional_t<std::is_arithmetic_v<Value>, Value, std::string>;

public:
  template <typename... Args>
  void add(fmt::format_string<Escaped<Args>...> format, const Args&... args) {
    fmt::format_to(std::back_inserter(_text), format, escaped(args)...);
  }

  // Only for the style sheet and the script that are built into the program.
  void add_asset(std::string_view asset) { _text += asset; }

  std::string take() { return std::move(_text); }

private:
  template <typename Value>
  static Escaped<Value> escaped(const Value& value) {
    if constexpr (std::is_arithmetic_v<Value>) {
      return value;
    } else {
      return markup_text(value);
    }
  }

  std::string _text;
};

} // namespace flagcost::report::page
