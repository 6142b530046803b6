#pragma once

#include "base/support/text.hpp"

// The variables that a variant sets for the measured program. Each is one of its settings, in the
// form NAME=value.
namespace flagcost {

constexpr std::string_view preload_variable = "LD_PRELOAD";

inline std::string name_of_variable(std::string_view variable) {
  return std::string(variable.substr(0, variable.find('=')));
}

inline std::string value_of_variable(std::string_view variable) {
  return std::string(variable.substr(variable.find('=') + 1));
}

inline Strings variables_among(const Strings& settings) {
  return filtered(settings, [](const std::string& setting) { return contains(setting, "="); });
}

// The libraries that the settings preload, in their order.
inline Strings preloaded_by(const Strings& settings) {
  const std::string* variable = find_by(settings, preload_variable, name_of_variable);
  return variable ? distinct(split(value_of_variable(*variable), ':')) : Strings();
}

} // namespace flagcost
