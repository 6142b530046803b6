#pragma once

#include "recipe/flag_set.hpp"

namespace flagcost::build {

struct Toolchain {
  fs::path c_compiler;
  fs::path cxx_compiler; // empty: none was found beside the C compiler
  recipe::Dialect dialect;
  std::string version; // first lines of --version
  std::string assembler_version;
  std::string linker_version;
  std::string fingerprint; // changes whenever one of the tools does
};

// `name` is a C compiler on PATH, or a path. Throws Error if it is neither gcc nor clang.
Toolchain find_toolchain(const std::string& name);

// Builds a tiny program with the flags. Returns why they are unsupported, in the compiler's words.
std::optional<std::string> probe(const Toolchain& toolchain, const recipe::FlagSet& flags);

} // namespace flagcost::build
