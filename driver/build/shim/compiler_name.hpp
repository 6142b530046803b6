#pragma once

#include "base/support/text.hpp"

namespace flagcost::shim {

// What a build asks for when it calls a compiler by some name.
struct CompilerName {
  std::string_view stem;
  bool is_cxx = false;
  std::string_view implied_option; // for example, calling c99 implies -std=c99
};

// Reads a name of the form [TRIPLET-]STEM[-VERSION]. Returns nothing for the name of a cross
// compiler or of another tool, such as gcc-ar.
std::optional<CompilerName> parse_compiler_name(std::string_view name);

// Lists the wanted names among the files in the folders of this value of PATH, each once.
Strings names_on_path(std::string_view search_path, bool (*is_wanted)(std::string_view name));

// The names that need a stand-in: the usual ones, and that of every other compiler in the folders
// of this value of PATH.
Strings stand_in_names(std::string_view search_path);

} // namespace flagcost::shim
