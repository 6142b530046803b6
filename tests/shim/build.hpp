#pragma once

#include "build/shim/setup.hpp"
#include "helpers/helpers.hpp"

namespace flagcost::test {

inline fs::path program_path(const std::string& name) {
  return trim(must_run("/", "PATH=/usr/bin:$PATH command -v " + name));
}

// `family` is "gcc" or "clang".
inline shim::Settings settings_for(const std::string& family, Strings compile_flags = {}) {
  const bool is_gcc = family == "gcc";
  return {.c_compiler = program_path(is_gcc ? "gcc" : "clang-19"),
          .cxx_compiler = program_path(is_gcc ? "g++" : "clang++-19"),
          .compile_flags = std::move(compile_flags)};
}

// A build folder with a shim of its own. It shares nothing with other builds unless the settings
// name folders to share. Its name is awkward on purpose.
class ShimBuild {
public:
  explicit ShimBuild(shim::Settings settings, const std::string& name = "my 'büild' \"\xff\"")
      : _folder(_root / name / "tree"), _shim(_root / name / "shim") {
    fs::create_directories(_folder);
    settings.build_folder = _folder;
    if (settings.share_folder.empty()) {
      settings.share_folder = _root / "share";
    }
    if (settings.slots_folder.empty()) {
      settings.slots_folder = _root / "slots";
    }
    _environment = shim::install(_shim, settings);
  }

  const fs::path& folder() const { return _folder; }
  void write(const fs::path& file, std::string_view text) const {
    write_file(_folder / file, text);
  }
  std::string read(const fs::path& file) const { return read_file(_folder / file); }
  // The commands that were not shared, each as "REASON: COMMAND".
  Strings unshared() const { return lines(read_file(_shim / "unshared.log")); }
  std::vector<shim::Invocation> log() const { return shim::read_log(_shim); }

  Command command(const std::string& script) const {
    return {.arguments = {"sh", "-ec", script},
            .folder = _folder,
            .environment = _environment,
            .timeout_seconds = 120};
  }
  Captured attempt(const std::string& script) const { return capture(command(script)); }
  Captured run(const std::string& script) const {
    Captured result = attempt(script);
    INFO(script << "\n" << result.out << result.err);
    REQUIRE(result.ok());
    return result;
  }

private:
  TemporaryFolder _root;
  fs::path _folder;
  fs::path _shim;
  Environment _environment;
};

inline constexpr std::string_view empty_main = "int main(void) { return 0; }\n";

} // namespace flagcost::test
