#pragma once

#include "build/shim/shim_folder.hpp"

// What the shim knows of the command lines of rustc and rustdoc.
namespace flagcost::shim {

// Cargo calls this stand-in with the compiler as its first argument.
inline constexpr const char* rustc_wrapper = "flagcost-rustc";

// Cargo compiles build scripts, procedural macros and all that they use under a profile of their
// own. A build's environment gives that this rare number of code generation units, as a mark.
inline constexpr const char* units_of_build_tools = "251";

inline bool is_rust_tool_name(std::string_view name) {
  return name == "rustc" || name == "rustdoc" || name == rustc_wrapper;
}

class RustCommand {
public:
  explicit RustCommand(const Strings& words);

  // Whether it compiles code that the measured programs may hold. A question, a build script, a
  // procedural macro and code for another target are none.
  bool is_for_programs() const;
  bool has_lines() const;
  bool strips_symbols() const { return last_value_of("-Cstrip") == "symbols"; }
  fs::path output_folder() const { return last_value_of("--out-dir"); }
  bool has(std::string_view word) const { return contains(_options, word); }
  // The call, without the compiler and the flags.
  RustCall record() const;

private:
  Strings values_of(std::string_view option) const;
  std::string last_value_of(std::string_view option) const;

  Strings _options;
  std::string _source;
};

// What one rustc says of itself.
struct RustCompiler {
  std::string version;
  std::string stable_options;   // the text of -Chelp
  std::string unstable_options; // the text of -Zhelp

  bool is_nightly() const { return contains(version, "-nightly") || contains(version, "-dev"); }
  // An option moves from -Z to -C when it becomes stable, so this takes either form. Throws Error
  // if the compiler has no such option.
  Strings spell(const Strings& flags) const;
};

} // namespace flagcost::shim
