#pragma once

#include "base/model/rust_options.hpp"
#include "base/support/text.hpp"

#include <map>

// How the options of gcc and clang combine.
namespace flagcost::recipe {

// Splits lists such as -Wa,a,b and -Wl,-z,a,-z,b and -fsanitize=a,b, so that each option can be
// looked up alone.
Strings single_options(const Strings& flags);

// Options with the same stem, such as -O2 and -O3, replace each other. An option that only adds to
// earlier ones has no stem.
std::optional<std::string> stem_of(const std::string& option);

// The single options of a command that no later one replaces or undoes. Each key is a stem, or the
// form that turns a feature on: -fPIE for -fno-pie, -DX for -UX, -Wl,-z,now for -Wl,-z,lazy.
std::map<std::string, std::string> options_in_force(const Strings& flags);

// Whether only rustc takes this option, which must be joined to its value.
bool is_for_rustc(std::string_view option);

} // namespace flagcost::recipe
