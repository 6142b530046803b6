#include "build/shim/shim_folder.hpp"

#include "base/support/shell_words.hpp"

#include <nlohmann/json.hpp>

#include <sstream>

namespace flagcost::shim {
namespace {

// These are CBOR, because JSON cannot hold a path or an argument that is not UTF-8.
constexpr const char* configuration_file = "configuration.cbor";
constexpr const char* log_file = "invocations.cbor";

constexpr const char* unshared_file = "unshared.log";

std::string to_cbor(const nlohmann::json& value) {
  std::string bytes;
  nlohmann::json::to_cbor(value, bytes);
  return bytes;
}

} // namespace

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Compiler, path, clang_version, is_native)
// The Settings that only `install` needs are not saved.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Configuration, c, cxx, compile_flags, link_flags, link_objects,
                                   build_folders, share_folder, slots_folder, jobs, library_folder,
                                   loader)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Invocation, kind, reuse, directory, arguments, sources, outputs)

fs::path stand_in_folder(const fs::path& folder) {
  return folder / "bin";
}

fs::path linker_folder(const fs::path& folder) {
  return folder / "linkers";
}

bool is_installed(const fs::path& folder) {
  std::error_code ignored;
  return fs::exists(folder / configuration_file, ignored);
}

void save_configuration(const fs::path& folder, const Configuration& configuration) {
  write_file(folder / configuration_file, to_cbor(configuration));
  write_file(folder / log_file, "");
  write_file(folder / unshared_file, "");
}

Configuration load_configuration(const fs::path& folder) {
  return nlohmann::json::from_cbor(read_file(folder / configuration_file));
}

void append_to_log(const fs::path& folder, const Invocation& invocation,
                   std::optional<Obstacle> obstacle) {
  append_to_file(folder / log_file, to_cbor(invocation));
  if (obstacle) {
    append_to_file(folder / unshared_file,
                   fmt::format("{}: {}\n", name_of(*obstacle), quote_words(invocation.arguments)));
  }
}

std::vector<Invocation> read_log(const fs::path& folder) {
  std::istringstream entries(try_read_file(folder / log_file).value_or(""));
  std::vector<Invocation> log;
  try {
    while (entries.peek() != EOF) {
      log.push_back(nlohmann::json::from_cbor(entries, /*strict=*/false));
    }
  } catch (const nlohmann::json::exception&) {
    if (!entries.eof()) { // a killed build may leave its last entry unfinished
      fail("{} is damaged; is the disk full?", (folder / log_file).string());
    }
  }
  return log;
}

} // namespace flagcost::shim
