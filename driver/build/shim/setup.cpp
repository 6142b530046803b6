#include "build/shim/setup.hpp"

#include "base/support/environment.hpp"
#include "base/support/installation.hpp"
#include "build/shim/compiler_name.hpp"
#include "build/shim/links.hpp"
#include "build/shim/rust_command.hpp"

namespace flagcost::shim {
namespace {

constexpr double compiler_seconds = 120;

Compiler identify(const fs::path& path) {
  const recipe::Dialect dialect = path.empty() ? recipe::Dialect() : dialect_of(path);
  return {path, dialect.family == "clang" ? dialect.major_version : 0,
          dialect.architecture == "x86-64"};
}

Strings spellings_of(const fs::path& folder) {
  Strings spellings = distinct({folder, fs::weakly_canonical(folder)});
  if (spellings.front().size() < spellings.back().size()) {
    std::ranges::reverse(spellings);
  }
  return spellings;
}

void make_stand_ins(const fs::path& bin, const Strings& names) {
  const fs::path program = helper_program("flagcost-shim");
  remove_tree(bin);
  fs::create_directories(bin);
  for (const auto& name : names) {
    fs::create_symlink(program, bin / name);
  }
}

// A wrapper leaves a project the flags in its own configuration, which RUSTFLAGS would replace.
// Cargo does not know of the wrapper's flags, so builds must not share a folder for their results.
Environment cargo_environment(const fs::path& stand_ins, unsigned jobs) {
  Environment environment{{"RUSTC_WRAPPER", stand_ins / rustc_wrapper},
                          {"CARGO_BUILD_JOBS", std::to_string(jobs)},
                          {"CARGO_TARGET_DIR", std::nullopt},
                          {"CARGO_BUILD_TARGET_DIR", std::nullopt},
                          {"CARGO_BUILD_BUILD_DIR", "{workspace-root}/target"}};
  for (const char* profile : {"DEV", "RELEASE"}) {
    environment[fmt::format("CARGO_PROFILE_{}_BUILD_OVERRIDE_CODEGEN_UNITS", profile)] =
        units_of_build_tools;
  }
  if (fs::exists(stand_ins / "rustdoc")) {
    environment["RUSTDOC"] = stand_ins / "rustdoc";
  }
  return environment;
}

} // namespace

recipe::Dialect dialect_of(const fs::path& compiler) {
  const Captured macros = capture({.arguments = {compiler, "-dM", "-E", "-x", "c", "/dev/null"},
                                   .timeout_seconds = compiler_seconds});
  for (const auto& [family, macro] :
       {std::pair{"clang", "#define __clang_major__ "}, {"gcc", "#define __GNUC__ "}}) {
    if (const auto at = macros.out.find(macro); at != std::string::npos) {
      const char* number = macros.out.c_str() + at + std::string_view(macro).size();
      return {family, static_cast<unsigned>(std::strtoul(number, nullptr, 10)),
              contains(macros.out, "#define __aarch64__ ") ? "aarch64" : "x86-64"};
    }
  }
  fail("{} is neither gcc nor clang; name a C compiler such as gcc or clang-19. {}",
       compiler.string(), error_excerpt(macros.err));
}

Strings compile_link_sources(const fs::path& compiler, const std::vector<fs::path>& sources,
                             const fs::path& folder) {
  Strings objects;
  for (const auto& source : distinct({sources.begin(), sources.end()})) {
    objects.push_back(folder / fmt::format("link-source-{}.o", objects.size()));
    const Captured result =
        capture({.arguments = {compiler, "-c", "-O2", "-fPIC", "-fvisibility=hidden",
                               "-Wa,--noexecstack", source, "-o", objects.back()},
                 .timeout_seconds = compiler_seconds});
    if (!result.ok()) {
      fail("cannot compile {}: {} {}: {}", source, compiler.string(), describe(result.outcome),
           error_excerpt(result.err));
    }
  }
  return objects;
}

Environment install(const fs::path& folder, const Settings& settings) {
  if (contains(folder.native(), ":")) {
    fail("cannot build in {}: PATH cannot hold a folder with ':' in its name; choose another",
         folder.string());
  }
  fs::create_directories(folder);
  Configuration configuration{settings};
  configuration.c = identify(settings.c_compiler);
  configuration.cxx = identify(settings.cxx_compiler);
  configuration.link_objects =
      compile_link_sources(settings.c_compiler, settings.link_sources, folder);
  configuration.build_folders = spellings_of(settings.build_folder);
  configuration.jobs = std::max(1U, settings.jobs);
  save_configuration(folder, configuration);
  for (const fs::path& log : logs_in(folder)) {
    append_to_file(log, "");
  }

  const std::string inherited = environment_variable("PATH");
  const std::string search_path = inherited.empty() ? "/usr/bin:/bin" : inherited;
  const std::string tools = search_path + ":" + settings.c_compiler.parent_path().string();
  Strings names = stand_in_names(tools);
  append(names, names_on_path(search_path, is_rust_tool_name));
  append_new(names, {rustc_wrapper});
  make_stand_ins(stand_in_folder(folder), names);
  make_stand_ins(linker_folder(folder), names_on_path(tools, is_linker_name));
  // Some builds choose their options by the compiler's name.
  const bool is_clang = configuration.c.is_clang();
  Environment environment{{"PATH", stand_in_folder(folder).string() + ":" + search_path},
                          {"CC", is_clang ? "clang" : "gcc"},
                          {"CXX", is_clang ? "clang++" : "g++"},
                          {"CCACHE_DISABLE", "1"},
                          {depth_variable, std::nullopt},
                          {below_rustc_variable, std::nullopt}};
  environment.merge(cargo_environment(stand_in_folder(folder), configuration.jobs));
  return environment;
}

} // namespace flagcost::shim
