#include "shim/setup.hpp"

#include "shim/compiler_name.hpp"
#include "shim/padding.hpp"
#include "shim/shim_folder.hpp"
#include "support/environment.hpp"
#include "support/error.hpp"
#include "support/installation.hpp"

#include <algorithm>

namespace flagcost::shim {
namespace {

std::string output_of(const Strings& arguments, std::string_view purpose) {
  const Captured result = capture({.arguments = arguments, .timeout_seconds = 120});
  if (!result.ok()) {
    fail("cannot {}: {} {}\n{}", purpose, arguments.front(), describe(result.outcome), result.err);
  }
  return result.out;
}

// Asks the compiler whether it is Clang. Its name does not tell: cc can be either one, or a script.
Compiler identify(const fs::path& path) {
  if (path.empty()) {
    return {};
  }
  constexpr std::string_view definition = "#define __clang_major__ ";
  for (const auto& line :
       lines(output_of({path, "-E", "-dM", "-x", "c", "/dev/null"}, "identify the compiler"))) {
    if (line.starts_with(definition)) {
      return {path,
              static_cast<unsigned>(parse_number(line.substr(definition.size())).value_or(1))};
    }
  }
  return {path};
}

Strings compile_link_sources(const fs::path& folder, const Settings& settings) {
  Strings sources;
  append_new(sources, {settings.link_sources.begin(), settings.link_sources.end()});
  Strings objects;
  for (const auto& source : sources) {
    objects.push_back(folder / fmt::format("link-source-{}.o", objects.size()));
    output_of({settings.c_compiler, "-c", "-O2", "-fPIC", "-fvisibility=hidden",
               "-Wa,--noexecstack", source, "-o", objects.back()},
              "compile " + source);
  }
  return objects;
}

fs::path absolute_folder(const fs::path& folder) {
  const fs::path normal = fs::absolute(folder).lexically_normal();
  return normal.has_filename() ? normal : normal.parent_path();
}

Strings spellings_of(const fs::path& folder) {
  Strings spellings = {folder};
  append_new(spellings, {fs::weakly_canonical(folder)});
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

} // namespace

Environment install(const fs::path& folder, const Settings& settings) {
  const fs::path home = absolute_folder(folder);
  if (contains(home.native(), ":")) {
    fail("cannot build in {}: PATH cannot hold a folder with ':' in its name; choose another",
         home.string());
  }
  fs::create_directories(home);
  const Configuration configuration{
      .c = identify(settings.c_compiler),
      .cxx = identify(settings.cxx_compiler),
      .compile_flags = settings.compile_flags,
      .link_flags = settings.link_flags,
      .link_objects = compile_link_sources(home, settings),
      .padding_objects = settings.layout_seed == 0
                             ? Strings{}
                             : write_padding(home / "padding", settings.layout_seed),
      .build_folders = spellings_of(absolute_folder(settings.build_folder)),
      .share_folder = absolute_folder(settings.share_folder),
      .slots_folder = absolute_folder(settings.slots_folder),
      .jobs = std::max(1U, settings.jobs)};
  save_configuration(home, configuration);

  const std::string inherited = environment_variable("PATH");
  const std::string search_path = inherited.empty() ? "/usr/bin:/bin" : inherited;
  make_stand_ins(stand_in_folder(home),
                 stand_in_names(search_path + ":" + settings.c_compiler.parent_path().string()));
  // Some builds choose their options by the compiler's name.
  const bool is_clang = configuration.c.is_clang();
  return {{"PATH", stand_in_folder(home).string() + ":" + search_path},
          {"CC", is_clang ? "clang" : "gcc"},
          {"CXX", is_clang ? "clang++" : "g++"},
          {"CCACHE_DISABLE", "1"},
          {depth_variable, std::nullopt}};
}

} // namespace flagcost::shim
