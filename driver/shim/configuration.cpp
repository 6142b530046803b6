#include "shim/configuration.hpp"

#include "shim/record.hpp"

namespace flagcost::shim {
namespace {

fs::path configuration_file(const fs::path& folder) {
  return folder / "shim.settings";
}

} // namespace

fs::path stand_in_folder(const fs::path& folder) {
  return folder / "bin";
}

bool is_installed(const fs::path& folder) {
  std::error_code ignored;
  return fs::exists(configuration_file(folder), ignored);
}

void save_configuration(const Configuration& configuration) {
  Record record;
  record.add("c", configuration.c.path);
  record.add("c_clang", std::to_string(configuration.c.clang_version));
  record.add("cxx", configuration.cxx.path);
  record.add("cxx_clang", std::to_string(configuration.cxx.clang_version));
  record.add_all("compile_flag", configuration.compile_flags);
  record.add_all("link_flag", configuration.link_flags);
  record.add_all("link_object", configuration.link_objects);
  record.add_all("build_folder", configuration.build_folders);
  record.add("share_folder", configuration.share_folder);
  record.add("slots_folder", configuration.slots_folder);
  record.add("jobs", std::to_string(configuration.jobs));
  record.add("layout_seed", std::to_string(configuration.layout_seed));
  write_file(configuration_file(configuration.folder), record.line());
}

Configuration load_configuration(const fs::path& folder) {
  const Record record(read_file(configuration_file(folder)));
  return {.folder = folder,
          .c = {record.text("c"), static_cast<unsigned>(record.number("c_clang"))},
          .cxx = {record.text("cxx"), static_cast<unsigned>(record.number("cxx_clang"))},
          .compile_flags = record.all("compile_flag"),
          .link_flags = record.all("link_flag"),
          .link_objects = record.all("link_object"),
          .build_folders = record.all("build_folder"),
          .share_folder = record.text("share_folder"),
          .slots_folder = record.text("slots_folder"),
          .jobs = static_cast<unsigned>(record.number("jobs")),
          .layout_seed = record.number("layout_seed")};
}

} // namespace flagcost::shim
