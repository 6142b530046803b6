#pragma once

#include "base/recipe/catalogue.hpp"
#include "build/shim/setup.hpp"

#include <memory>

namespace flagcost::build {

// A compiler with its assembler and linker. Planning and building reach compilers only through this
// interface, so another kind of compiler needs only another implementation.
class Toolchain {
public:
  struct Identity {
    Tools tools;
    fs::path cxx_compiler; // is empty if none was found beside the C compiler
    recipe::Dialect dialect;
    std::string fingerprint; // changes whenever one of the tools does
    // For clang: those of LLVM's tools that are installed in its version, by their plain names.
    // PATH may have older ones, which cannot read its profiles or its objects for LTO.
    std::map<std::string, fs::path> llvm_tools;
  };

  virtual ~Toolchain() = default;

  virtual const Identity& identity() const = 0;

  // Tries the flags. If they do not work, returns the reason in the compiler's own words.
  virtual std::optional<std::string> why_unsupported(const Flags& flags) const = 0;

  // Returns the environment in which every compiler call of a build goes to this toolchain, with
  // the flags in `settings` added. The files that this takes are written to `folder`.
  virtual Environment intercept(const fs::path& folder, shim::Settings settings) const = 0;
};

// Finds the toolchain of a C compiler, given its name on PATH or its path. Throws Error.
using ToolchainFinder = std::function<std::shared_ptr<const Toolchain>(const std::string&)>;

// The finder for the gcc and clang that are installed on this machine.
std::shared_ptr<const Toolchain> find_installed_toolchain(const std::string& compiler);

} // namespace flagcost::build
