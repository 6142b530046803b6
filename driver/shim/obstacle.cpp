#include "shim/obstacle.hpp"

namespace flagcost::shim {

std::string_view name_of(Obstacle obstacle) {
  switch (obstacle) {
  case Obstacle::none:
    break;
  case Obstacle::sharing_off:
    return "sharing-off";
  case Obstacle::not_one_object:
    return "not-one-object";
  case Obstacle::not_c_or_cxx:
    return "not-c-or-cxx";
  case Obstacle::standard_input:
    return "standard-input";
  case Obstacle::special_output:
    return "special-output";
  case Obstacle::unknown_option:
    return "unknown-option";
  case Obstacle::lto:
    return "lto";
  case Obstacle::precompiled_header:
    return "precompiled-header";
  case Obstacle::profile_data:
    return "profile-data";
  case Obstacle::side_output:
    return "side-output";
  case Obstacle::macro_debug_info:
    return "macro-debug-info";
  case Obstacle::recorded_command:
    return "recorded-command";
  case Obstacle::environment:
    return "environment";
  case Obstacle::assembler_include:
    return "assembler-include";
  case Obstacle::build_folder_in_output:
    return "build-folder-in-output";
  case Obstacle::step_failed:
    return "step-failed";
  case Obstacle::store_failed:
    return "store-failed";
  }
  return "";
}

} // namespace flagcost::shim
