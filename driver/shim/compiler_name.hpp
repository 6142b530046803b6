#pragma once

#include "support/text.hpp"

namespace flagcost::shim {

// What a build asks for when it calls a compiler by some name.
struct CompilerName {
  std::string_view stem;
  bool is_cxx = false;
  std::string_view implied_option; // c99 means -std=c99
};

// Understands [TRIPLET-]STEM[-VERSION]. Cross compilers and tools such as gcc-ar give nothing.
std::optional<CompilerName> parse_compiler_name(std::string_view name);

// The usual names, and every other compiler name in the folders of a PATH value.
Strings stand_in_names(std::string_view search_path);

} // namespace flagcost::shim
