#pragma once

#include "support/files.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

#include <cstdint>

// The builder's side of the compiler shim: putting it in a build's way, and reading what it saw.
namespace flagcost::shim {

struct Settings {
  fs::path c_compiler;   // the real ones, as absolute paths
  fs::path cxx_compiler; // empty: there is none, which is an error once a build asks for it
  Strings compile_flags; // last on every command that compiles, assembles or preprocesses
  Strings link_flags;    // last on every command that links, after the compile flags
  // Hidden-visibility assembly or C files, such as thunks, that go into every linked file.
  std::vector<fs::path> link_sources;
  fs::path build_folder; // its name is kept out of the output, so that variants can be compared
  fs::path share_folder; // where builds of one source share compilations; empty: they do not
  fs::path slots_folder; // builds that name the same folder run `jobs` compilers between them
  unsigned jobs = 1;
  std::uint64_t layout_seed = 0; // pads the code at link time; 0: no padding
};

// Fills `folder` with the stand-ins and their settings. Returns what a build's environment needs.
Environment install(const fs::path& folder, const Settings& settings);

struct Invocation {
  enum class Kind : std::uint8_t { compile, link, compile_and_link };
  enum class Reuse : std::uint8_t { none, assembly, object };

  Kind kind = Kind::compile;
  Reuse reuse = Reuse::none;
  fs::path directory;
  Strings arguments;             // as a direct build would run them, the real compiler first
  std::vector<fs::path> sources; // absolute
  std::vector<fs::path> outputs; // absolute
  std::string obstacle;          // why it could not be shared, such as "lto"; empty: it could
};

// The successful compiles and links that went through the shim in `folder`.
std::vector<Invocation> read_log(const fs::path& folder);

// The compilations among them, in the format of compile_commands.json.
std::string compile_commands(const std::vector<Invocation>& log);

} // namespace flagcost::shim
