#pragma once

#include "shim/obstacle.hpp"

#include <span>

// What the shim knows about the options of gcc and clang.
namespace flagcost::shim {

enum class Form : std::uint8_t {
  flag,     // -c
  joined,   // -std=c11: the name is a prefix
  separate, // -Xlinker VALUE
  either,   // -Idir or -I dir
};

enum class Role : std::uint8_t {
  other,
  input, // not an option
  query,
  stop_before_code,
  stop_at_assembly,
  stop_at_object,
  output,
  language,
  macro,
  forced_include,
  preprocessor_list,
  write_dependencies,
  dependency_file,
  dependency_target,
  dependency_style,
  debug_info,
  assembler,
  linker,
  library,
  shared,
  relocatable,
  word_size,
};

struct Option {
  std::string_view name;
  Form form = Form::flag;
  Role role = Role::other;
  Obstacle obstacle = Obstacle::none;
};

std::span<const Option> option_table();
// The -f options, without "-f", "no-" and "=value", whose whole effect is on the code or on the
// diagnostics. A final '*' stands for any text.
std::span<const std::string_view> plain_features();

// The entry with the longest name that fits; for other words, one with Obstacle::unknown_option.
Option find_option(std::string_view word);

// Whether this argument of the assembler makes it read and write no further file.
bool is_plain_assembler_flag(std::string_view flag);

} // namespace flagcost::shim
