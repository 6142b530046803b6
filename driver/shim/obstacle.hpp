#pragma once

#include <cstdint>
#include <string_view>

namespace flagcost::shim {

// Why a command is run as it stands and not shared between builds.
enum class Obstacle : std::uint8_t {
  none,
  sharing_off,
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

std::string_view name_of(Obstacle obstacle);

} // namespace flagcost::shim
