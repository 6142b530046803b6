#include "build/shim/shim_folder.hpp"

#include "base/support/cbor_log.hpp"
#include "base/support/shell_words.hpp"

namespace flagcost::shim {
namespace {

constexpr const char* configuration_file = "configuration.cbor";
constexpr const char* log_file = "invocations.cbor";
constexpr const char* messages_file = "messages.cbor";
constexpr const char* rust_file = "crates.cbor";
constexpr const char* refusal_file = "refusal";
constexpr const char* unshared_file = "unshared.log";

} // namespace

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Compiler, path, clang_version, is_native)
// The Settings that only `install` needs are not saved.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Configuration, c, cxx, compile_flags, link_flags, link_objects,
                                   build_folders, share_folder, slots_folder, jobs, library_folder,
                                   loader, rust_flags, rust_sysroot)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RustCall, crate, file_stem, source, compiler, flags, has_lines)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Invocation, kind, reuse, directory, arguments, sources, outputs)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Messages, directory, sources, text, has_failed)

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
}

std::vector<fs::path> logs_in(const fs::path& folder) {
  return {folder / log_file, folder / messages_file, folder / rust_file, folder / unshared_file};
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

void append_messages(const fs::path& folder, const Messages& messages) {
  append_to_file(folder / messages_file, to_cbor(messages));
}

void append_to_log(const fs::path& folder, const RustCall& call) {
  append_to_file(folder / rust_file, to_cbor(call));
}

void refuse_for_rustc(const fs::path& folder, const std::string& reason) {
  write_file(folder / refusal_file, reason);
  throw Error(reason);
}

std::optional<std::string> why_rustc_refused(const fs::path& folder) {
  return try_read_file(folder / refusal_file);
}

std::vector<RustCall> read_rust_log(const fs::path& folder) {
  return read_cbor_log<RustCall>(folder / rust_file);
}

std::vector<Invocation> read_log(const fs::path& folder) {
  return read_cbor_log<Invocation>(folder / log_file);
}

std::vector<Messages> read_messages(const fs::path& folder) {
  return read_cbor_log<Messages>(folder / messages_file);
}

} // namespace flagcost::shim
