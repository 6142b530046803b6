#pragma once

#include "shim/obstacle.hpp"

#include <optional>
#include <string>
#include <vector>

// What the shim knows about the options of gcc and clang.
namespace flagcost::shim {

// How an option is written.
enum class Form : std::uint8_t {
  flag,           // -c
  joined,         // -std=c11: the name is a prefix
  separate,       // -Xlinker VALUE
  either,         // -Idir or -I dir
  feature,        // -fwrapv, which is also written -fno-wrapv or -fwrapv=VALUE
  feature_family, // the same, but the name is a prefix: -ftree-vectorize, -fno-tree-pre
};

// What an argument does, as far as the shim has to know.
enum class Role : std::uint8_t {
  other,
  input, // a file, and not an option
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
  assembler_choice, // whether Clang assembles by itself
  assembler,
  linker,
  library,
  shared,
  relocatable,
  executable_kind,
  word_size,
};

struct Option {
  std::string name;
  Form form = Form::flag;
  Role role = Role::other;
  std::optional<Obstacle> obstacle; // why a command with this option cannot be shared
};

const std::vector<Option>& option_table();

// The entry with the longest name that fits the word. A word that is not in the table gets an entry
// without a name, whose obstacle is `unknown_option`.
Option find_option(std::string_view word);

// Whether this argument of the assembler makes it read and write no further file.
bool is_plain_assembler_flag(std::string_view flag);

} // namespace flagcost::shim
