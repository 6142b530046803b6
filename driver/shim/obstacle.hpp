#pragma once

#include <array>
#include <cstdint>

namespace flagcost::shim {

// Why a command cannot be shared between builds, and so runs directly. docs/building.md explains
// each reason.
enum class Obstacle : std::uint8_t {
  not_one_object,
  not_c_or_cxx,
  standard_input,
  special_output,
  unknown_option,
  lto,
  precompiled_header,
  profile_data,
  side_output,
  macro_debug_info,
  recorded_command,
  environment,
  assembler_include,
  build_folder_in_output,
  step_failed,
  store_failed,
};

constexpr auto enum_names(Obstacle /*type*/) {
  return std::array{"not-one-object",     "not-c-or-cxx",           "standard-input",
                    "special-output",     "unknown-option",         "lto",
                    "precompiled-header", "profile-data",           "side-output",
                    "macro-debug-info",   "recorded-command",       "environment",
                    "assembler-include",  "build-folder-in-output", "step-failed",
                    "store-failed"};
}

} // namespace flagcost::shim
