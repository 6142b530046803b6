#pragma once

#include "shim/setup.hpp"

namespace flagcost::shim {

// How many shims lie above this process. Only the outermost one adds flags.
inline constexpr const char* depth_variable = "FLAGCOST_SHIM_DEPTH";

struct Compiler {
  fs::path path;
  unsigned clang_version = 0; // 0: it is not clang

  bool is_clang() const { return clang_version > 0; }
};

// What `install` leaves for the stand-ins.
struct Configuration {
  fs::path folder;
  Compiler c;
  Compiler cxx;
  Strings compile_flags;
  Strings link_flags;
  Strings link_objects;
  Strings build_folders; // the build folder as given and without links, the longer first
  fs::path share_folder;
  fs::path slots_folder;
  unsigned jobs = 1;
  std::uint64_t layout_seed = 0;
};

fs::path stand_in_folder(const fs::path& folder);
bool is_installed(const fs::path& folder);
void save_configuration(const Configuration& configuration);
Configuration load_configuration(const fs::path& folder);

} // namespace flagcost::shim
