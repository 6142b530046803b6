#pragma once

// The files in the folder that `install` fills. Through them flagcost configures the shim, and the
// shim reports what a build did.

#include "build/shim/options.hpp"
#include "build/shim/setup.hpp"

namespace flagcost::shim {

// This variable counts the shims among a process's ancestors. Only the outermost one adds flags.
inline constexpr const char* depth_variable = "FLAGCOST_SHIM_DEPTH";
// This one is set for all that rustc starts, such as the C compiler that links for it.
inline constexpr const char* below_rustc_variable = "FLAGCOST_BELOW_RUSTC";

struct Compiler {
  fs::path path;
  unsigned clang_version = 0; // 0 if it is not Clang
  bool is_native = true;      // it compiles for x86-64

  bool is_clang() const { return clang_version > 0; }
};

// The Settings, and what `install` has made of them.
struct Configuration : Settings {
  Compiler c;
  Compiler cxx;
  Strings link_objects;  // compiled from the link sources
  Strings build_folders; // the build folder as given and with links resolved, the longer first
};

// The folder that goes first on PATH. It holds the stand-ins: links to the shim that have the names
// of compilers.
fs::path stand_in_folder(const fs::path& folder);
// The folder with the stand-ins for linkers.
fs::path linker_folder(const fs::path& folder);

bool is_installed(const fs::path& folder);
void save_configuration(const fs::path& folder, const Configuration& configuration);
Configuration load_configuration(const fs::path& folder);

// Adds a command to the log that `read_log` reads. If there was an obstacle to sharing it, also
// adds a line to unshared.log, which is for people to read.
void append_to_log(const fs::path& folder, const Invocation& invocation,
                   std::optional<Obstacle> obstacle);
void append_to_log(const fs::path& folder, const RustCall& call);
// Throws Error, and leaves the reason for `why_rustc_refused`.
[[noreturn]] void refuse_for_rustc(const fs::path& folder, const std::string& reason);
void append_messages(const fs::path& folder, const Messages& messages);

} // namespace flagcost::shim
