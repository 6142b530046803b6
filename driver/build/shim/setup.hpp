#pragma once

// flagcost's side of the compiler shim: it identifies the compiler, prepares the shim
// for a build, and reads what the shim logged.

#include "base/recipe/recipe.hpp"
#include "base/support/process.hpp"

namespace flagcost::shim {

// With this among a variant's flags, a build gets line tables, and its links strip nothing. It
// is a rare spelling of -g1, so that a user's own -g1 changes no link.
inline constexpr const char* line_tables_flag = "-ggdb1";

// The compilers and folders are absolute paths, with no slash at the end.
struct Settings {
  fs::path c_compiler;   // the real compiler
  fs::path cxx_compiler; // empty if there is none, which is an error once a build calls it
  Strings compile_flags; // go last on every command that compiles, assembles or preprocesses
  Strings link_flags;    // go last on every command that links, after the compile flags
  Strings rust_flags;    // go last on every call of rustc that is not for the build's own use
  // Assembly or C files, such as thunks, that go into every linked file with hidden visibility.
  std::vector<fs::path> link_sources;
  fs::path build_folder; // its name is kept out of the output, so that variants can be compared
  fs::path share_folder; // builds that name the same folder share their compilations
  fs::path slots_folder; // builds that name the same folder run `jobs` compilers between them
  unsigned jobs = 1;
  fs::path library_folder; // if set, what is linked looks for its libraries there first
  fs::path loader;         // if set, programs start through this dynamic loader
  fs::path rust_sysroot;   // if set, Rust's standard library comes from there
};

// Asks a compiler what it is. Its name does not tell: cc can be either one, or a script. Throws
// Error if it is neither gcc nor clang.
recipe::Dialect dialect_of(const fs::path& compiler);

// Compiles a variant's link sources into `folder`, and returns the objects. Throws Error.
Strings compile_link_sources(const fs::path& compiler, const std::vector<fs::path>& sources,
                             const fs::path& folder);

// Fills `folder`, an absolute path, with the stand-ins and their settings. Returns what a build's
// environment needs. The logs of an earlier installation stay.
Environment install(const fs::path& folder, const Settings& settings);

// One call of a compiler by a build.
struct Invocation {
  enum class Kind : std::uint8_t { compile, link, compile_and_link };
  // What was taken from another build instead of being made again.
  enum class Reuse : std::uint8_t { none, assembly, object };

  Kind kind = Kind::compile;
  Reuse reuse = Reuse::none;
  fs::path directory;
  Strings arguments;             // the real compiler, then its arguments with the variant's flags
  std::vector<fs::path> sources; // absolute
  std::vector<fs::path> outputs; // absolute
};

// The successful compiles and links that went through the shim in `folder`.
std::vector<Invocation> read_log(const fs::path& folder);

// One crate that rustc has compiled with the variant's flags.
struct RustCall {
  std::string crate;
  std::string file_stem; // of its library, as in libNAME-HASH
  fs::path source;       // absolute
  std::string compiler;  // its version
  Strings flags;         // the variant's, as this compiler spells them
  bool has_lines = false;
};

std::vector<RustCall> read_rust_log(const fs::path& folder);

// Returns the reason if the build's rustc lacks one of the variant's flags.
std::optional<std::string> why_rustc_refused(const fs::path& folder);

// What one call of a compiler, with its assembler and linker, wrote to standard error.
struct Messages {
  fs::path directory;
  std::vector<fs::path> sources; // absolute
  std::string text;
  bool has_failed = false;
};

// Those of the calls that wrote any, whatever the build did with its output.
std::vector<Messages> read_messages(const fs::path& folder);

// The files that grow with each call.
std::vector<fs::path> logs_in(const fs::path& folder);

// The compilations in a log, in the format of compile_commands.json.
std::string compile_commands(const std::vector<Invocation>& log);

} // namespace flagcost::shim
