#pragma once

#include "base/support/enum_names.hpp"

#include <nlohmann/json.hpp>

// Enums go into JSON by name, so that their values may be reordered. Every file that converts an
// enum must include this, as the linker keeps only one conversion for each type.
template <flagcost::NamedEnum Enum>
struct nlohmann::adl_serializer<Enum> {
  static void to_json(json& stored, Enum value) { stored = flagcost::name_of(value); }
  static void from_json(const json& stored, Enum& value) {
    value = flagcost::from_name<Enum>(stored.get<std::string>());
  }
};
