#pragma once

#include "base/support/text.hpp"

#include <array>

// Converts between enums and the names that users and files know them by. An enum takes part by
// declaring `constexpr auto enum_names(Enum)` beside it, which lists the names in the values'
// order.
namespace flagcost {

template <typename Enum>
concept NamedEnum = requires(Enum value) { enum_names(value); };

template <NamedEnum Enum>
std::string_view name_of(Enum value) {
  return enum_names(value).at(static_cast<std::size_t>(value));
}

template <NamedEnum Enum>
Strings all_names() {
  constexpr auto names = enum_names(Enum{});
  return {names.begin(), names.end()};
}

// Throws Error for an unknown name.
template <NamedEnum Enum>
Enum from_name(std::string_view name) {
  constexpr auto names = enum_names(Enum{});
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) {
    require_known(name, all_names<Enum>(), "unknown value '{}'", name);
  }
  return static_cast<Enum>(found - names.begin());
}

} // namespace flagcost
