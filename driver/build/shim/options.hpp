#pragma once

// What the shim knows about the options of gcc and clang.

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace flagcost::shim {

// Why a command cannot be shared between builds, and so runs directly.
enum class Obstacle : std::uint8_t {
  not_one_object,         // anything but -c with one input
  not_c_or_cxx,           // assembly, a header, preprocessed text or another language
  standard_input,         // the source is standard input or a pipe
  special_output,         // an output is a device, a link or the source itself
  unknown_option,         // an option is not listed as safe in options.cpp
  lto,                    // -flto, -emit-llvm
  precompiled_header,     // a precompiled header or modules
  profile_data,           // --coverage, -fprofile-*
  side_output,            // -gsplit-dwarf, -save-temps, -fdump-* and others that write more files
  macro_debug_info,       // -g3
  recorded_command,       // -frecord-gcc-switches and its relatives
  environment,            // a variable such as DEPENDENCIES_OUTPUT changes what the compiler does
  assembler_include,      // the source has .incbin or .include
  build_folder_in_output, // the program or its object holds the name of a build folder
  unseen_inputs,          // the compiler is static, or reads its files in a way that is not seen
  step_failed,            // a step failed; the direct run reports the error
  store_failed,           // the shared files could not be read or written
};

constexpr auto enum_names(Obstacle /*type*/) {
  return std::array{"not-one-object",     "not-c-or-cxx",
                    "standard-input",     "special-output",
                    "unknown-option",     "lto",
                    "precompiled-header", "profile-data",
                    "side-output",        "macro-debug-info",
                    "recorded-command",   "environment",
                    "assembler-include",  "build-folder-in-output",
                    "unseen-inputs",      "step-failed",
                    "store-failed"};
}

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
enum class Purpose : std::uint8_t {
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
  preprocessor_list, // options that the preprocessor reads after the plain ones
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
  target,
};

struct Option {
  std::string_view name;
  Form form = Form::flag;
  Purpose purpose = Purpose::other;
  std::optional<Obstacle> obstacle; // why a command with this option cannot be shared

  // Whether the option, when it is written as this word, has its value in the next word.
  bool takes_next_word(std::string_view word) const {
    return form == Form::separate || (form == Form::either && word == name);
  }
};

const std::vector<Option>& option_table();

// The entry with the longest name that fits the word. A word that is not in the table gets an entry
// without a name, whose obstacle is `unknown_option`.
Option find_option(std::string_view word);

// Whether this argument of the assembler makes it read and write no further file.
bool is_plain_assembler_flag(std::string_view flag);

} // namespace flagcost::shim
