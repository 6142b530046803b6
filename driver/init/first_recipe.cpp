#include "init/first_recipe.hpp"

#include "build/builder.hpp"
#include "store/result_file.hpp"
#include "support/file_watch.hpp"
#include "support/shell_words.hpp"
#include "support/terminal.hpp"

namespace flagcost::init {
namespace {

struct BuildSystem {
  const char* name;
  Strings marks; // a project that has one of these files uses this build system
  const char* build;
  const char* test;
};

const std::array<BuildSystem, 4> build_systems{{
    {"Meson",
     {"meson.build"},
     "meson setup --buildtype=release flagcost-build\nmeson compile -C flagcost-build -j \"$JOBS\"",
     "meson test -C flagcost-build"},
    {"CMake",
     {"CMakeLists.txt"},
     "cmake -S . -B flagcost-build -DCMAKE_BUILD_TYPE=Release\ncmake --build flagcost-build -j "
     "\"$JOBS\"",
     "ctest --test-dir flagcost-build"},
    {"Autotools",
     {"configure", "configure.ac"},
     "[ -f configure ] || autoreconf --install\n./configure\nmake -j \"$JOBS\"",
     "make check"},
    {"Make", {"GNUmakefile", "Makefile", "makefile"}, "make -j \"$JOBS\"", "make test"},
}};

BuildSystem detect(const InitRequest& request) {
  if (!request.build.empty()) {
    return {"as given by --build", {}, request.build.c_str(), "make test"};
  }
  for (const auto& system : build_systems) {
    if (std::ranges::any_of(system.marks, [&](const std::string& mark) {
          return fs::exists(request.folder / mark);
        })) {
      return system;
    }
  }
  fail("{} has no meson.build, CMakeLists.txt, configure script or Makefile; say how it is built "
       "with --build CMD",
       request.folder.string());
}

// Returns a command for each program that the build makes. The likeliest benchmark comes first.
Strings programs_built(const InitRequest& request, const std::string& name,
                       const std::string& script, Progress& progress) {
  const build::Cache cache(request.cache, holds_results, progress);
  const Workload workload{.name = name, .source = {.path = request.folder}, .build = {script}};
  const source::Snapshot source = cache.add_source(workload.source);
  const auto toolchain = build::find_installed_toolchain("gcc");
  progress.say("building a copy once, to see which programs it makes");
  const build::Build build = build::Builder({cache.folder(), cache.build_set(), request.jobs,
                                             !why_files_cannot_be_watched()})
                                 .build({&workload, &source, toolchain.get()});
  if (build.failure) {
    fail("{}. Fix that, or give the commands with --build and --run", *build.failure);
  }
  Strings commands;
  for (const auto& program : build::programs_in(build.tree)) {
    const std::string path = "./" + program.lexically_relative(build.tree).string();
    if (!names_shared_library(program.filename().string()) && !contains(path, "/CMakeFiles/") &&
        !contains(path, "/meson-private/")) {
      // A program that libtool has built is started through its wrapper, one folder up.
      append_new(commands, {replace_all(replace_all(path, "/.libs/lt-", "/"), "/.libs/", "/")});
    }
  }
  if (commands.empty()) {
    fail("the build made no program; name the command to measure with --run CMD");
  }
  std::ranges::stable_sort(commands, {}, [&](const std::string& command) {
    const std::string file = lower_case(fs::path(command).filename().string());
    return std::tuple(!contains(file, "bench"), file != lower_case(name),
                      contains(lower_case(command), "test"), std::ranges::count(command, '/'));
  });
  return transformed(commands, quote_word);
}

std::string toml_text(const std::string& text) {
  if (contains(text, "'")) {
    return '"' +
           replace_all(replace_all(replace_all(text, "\\", "\\\\"), "\"", "\\\""), "\n", "\\n") +
           '"';
  }
  return contains(text, "\n") ? "'''\n" + text + "\n'''" : "'" + text + "'";
}

std::string name_for(const fs::path& folder) {
  std::string name = fs::canonical(folder).filename().string();
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; }, '-');
  const Strings words = without(split(name, '-'), {""});
  return words.empty() ? "project" : join(words, "-");
}

constexpr std::string_view first_recipe = R"(# A flagcost recipe. Run it with: flagcost run {file}

[study.{name}]
workloads = ["{name}"]
# The first is the baseline. `flagcost list` shows the others, and "mine=-fsome-flag" is your own.
variants = ["baseline", "stack-strong", "retpoline"]

[workload.{name}]
# Copied for each variant, and never changed.
source = {{ path = {source} }}
# The variant's flags reach cc, c++, gcc and g++, whatever this does with CFLAGS.
build = {build}

# What is timed: about a second of typical work, with the same output each time.{others}
run = {run}
run_in = "build"

# A number from the output instead of the time:
# metrics = [{{ name = "speed", pattern = 'speed: (\S+)', unit = "MB/s", better = "higher" }}]
# If the output varies, check a part of it or a file instead:
# check = {{ pattern = 'checksum: \S+', files = ["result.bin"] }}
# Made once, in the folder that runs know as $INPUT:
# input = 'seq 1000000 >numbers'
# With --test, every build must pass this:
# test = '{test}'
)";

} // namespace

fs::path write_first_recipe(const InitRequest& request, Progress& progress) {
  constexpr std::size_t most_named = 6;
  if (!fs::is_directory(request.folder)) {
    fail("{} is not a folder", request.folder.string());
  }
  fs::path file =
      request.file.empty() ? (request.folder / "flagcost.toml").lexically_normal() : request.file;
  if (fs::exists(file)) {
    fail("{} exists already; edit it, or choose another name with -o", file.string());
  }
  const BuildSystem system = detect(request);
  const std::string name = name_for(request.folder);
  progress.say(fmt::format("build system: {}", system.name));
  Strings commands = request.run.empty() ? programs_built(request, name, system.build, progress)
                                         : Strings{request.run};
  commands.resize(std::min(commands.size(), most_named));
  const std::string others = printable(join({commands.begin() + 1, commands.end()}, ", "));
  write_file(
      file,
      fmt::format(
          first_recipe, fmt::arg("file", printable(quote_word(file.filename().string()))),
          fmt::arg("name", name),
          fmt::arg(
              "source",
              toml_text(fs::relative(request.folder, fs::absolute(file).parent_path()).string())),
          fmt::arg("build", toml_text(system.build)), fmt::arg("run", toml_text(commands.front())),
          fmt::arg("others", others.empty() ? "" : "\n# The build also makes " + others),
          fmt::arg("test", system.test)));
  progress.say(
      fmt::format("it measures {}; add the arguments that give it real work", commands.front()));
  return file;
}

} // namespace flagcost::init
