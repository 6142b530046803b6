#include "base/support/installation.hpp"

#include "base/support/error.hpp"

namespace flagcost {
namespace {

fs::path installed(const fs::path& relative) {
  static const fs::path prefix = own_program().parent_path().parent_path();
  fs::path path = prefix / relative;
  if (!fs::exists(path)) {
    fail("{} is missing; install with `cmake --install` instead of copying the program alone",
         path.string());
  }
  return path;
}

} // namespace

std::string_view program_version() {
  return FLAGCOST_VERSION;
}

fs::path own_program() {
  return fs::read_symlink("/proc/self/exe");
}

fs::path helper_program(std::string_view name) {
  return installed(fs::path(FLAGCOST_HELPER_DIR) / name);
}

fs::path data_folder() {
  return installed(FLAGCOST_DATA_DIR);
}

} // namespace flagcost
