#include "cli/init/first_recipe.hpp"

#include "base/recipe/recipe.hpp"
#include "base/support/file_watch.hpp"
#include "base/support/shell_words.hpp"
#include "base/support/terminal.hpp"
#include "build/builder/builder.hpp"
#include "cli/init/meson_benchmarks.hpp"
#include "measure/suites/script.hpp"
#include "results/store/result_file.hpp"

namespace flagcost::init {
namespace {

struct BuildSystem {
  const char* name;
  Strings marks; // a project that has one of these files uses this build system
  const char* build;
  const char* test;
};

const std::array<BuildSystem, 5> build_systems{{
    {"Meson",
     {"meson.build"},
     // Newer versions build the programs of benchmark() only on request.
     "meson setup --buildtype=release flagcost-build\nninja -C flagcost-build -j \"$JOBS\" all "
     "meson-benchmark-prereq",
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
    {"Cargo",
     {"Cargo.toml"},
     "cargo build --release\n[ ! -d benches ] || cargo bench --no-run",
     "cargo test --release --no-fail-fast"},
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
  fail("{} has no meson.build, CMakeLists.txt, configure script, Cargo.toml or Makefile; say how "
       "it is built with --build CMD",
       request.folder.string());
}

// Returns the tree of the build.
fs::path build_a_copy(const InitRequest& request, const std::string& name,
                      const std::string& script, const build::Cache& cache, Progress& progress) {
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
  return build.tree;
}

// Returns a command for each program that the build makes. The likeliest benchmark comes first.
Strings programs_built(const fs::path& tree, const std::string& name) {
  Strings commands;
  for (const auto& program : build::programs_in(tree)) {
    const std::string path = "./" + program.lexically_relative(tree).string();
    if (!names_shared_library(program.filename().string()) && !contains(path, "/CMakeFiles/") &&
        !contains(path, "/meson-private/") && !contains(path, "/release/build/") &&
        !contains(path, "/release/deps/")) {
      // A program that libtool has built is started through its wrapper, one folder up.
      append_new(commands, {replace_all(replace_all(path, "/.libs/lt-", "/"), "/.libs/", "/")});
    }
  }
  std::ranges::stable_sort(commands, {}, [&](const std::string& command) {
    const std::string file = lower_case(fs::path(command).filename().string());
    return std::tuple(!contains(file, "bench"), file != lower_case(name),
                      contains(lower_case(command), "test"), std::ranges::count(command, '/'));
  });
  return transformed(commands, quote_word);
}

// Makes a text fit to be the name of a workload.
std::string name_from(std::string name, const std::string& otherwise) {
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; }, '-');
  const Strings words = without(split(name, '-'), {""});
  return words.empty() ? otherwise : join(words, "-");
}

// One workload of the recipe.
struct Measured {
  std::string name;
  std::string run;
  std::string comment; // goes before `run`
  bool has_varying_output = false;
};

Measured measure_command(const std::string& name, Strings commands, Progress& progress) {
  constexpr std::size_t most_named = 6;
  commands.resize(std::min(commands.size(), most_named));
  const std::string others = printable(join({commands.begin() + 1, commands.end()}, ", "));
  progress.say(
      fmt::format("it measures {}; add the arguments that give it real work", commands.front()));
  return {name, commands.front(),
          "What is timed: about a second of typical work, with the same output each time." +
              (others.empty() ? "" : "\n# The build also makes " + others)};
}

// Returns a name that no other workload has.
std::string free_name(const std::string& project, const std::string& own,
                      const std::vector<Measured>& others) {
  const std::string stem = project + "-" + name_from(own, "benchmark");
  std::string name = stem;
  for (int suffix = 2; find_by(others, name, &Measured::name); ++suffix) {
    name = fmt::format("{}-{}", stem, suffix);
  }
  return name;
}

// Returns the harness that a command's program uses, or null.
const suites::Harness* harness_in(const std::string& command, const fs::path& tree) {
  const suites::Script script({.run = {.script = command}}, tree);
  return script.suites().empty() ? nullptr : script.suites().front().harness;
}

// Unit tests use Catch2 too, so such a program counts only if it is named like a benchmark.
std::vector<Measured> measure_suites(const std::string& project, Strings commands,
                                     const fs::path& tree, Progress& progress) {
  for (const fs::path& file : files_below(tree)) {
    if (file.extension() == ".py") {
      commands.push_back("python3 " + quote_word(file.lexically_relative(tree).string()));
    }
  }
  append(commands, fs::exists(tree / "Cargo.toml") ? Strings{"cargo bench"} : Strings());
  std::vector<Measured> all;
  for (const std::string& command : commands) {
    const fs::path file = split_words(command).back();
    const suites::Harness* harness =
        file.extension() == ".py" ? suites::harness_of(tree / file) : harness_in(command, tree);
    if (harness && (harness != &suites::catch2 || contains(lower_case(command), "bench"))) {
      all.push_back({free_name(project, file.stem(), all), command,
                     fmt::format("A suite ({}): each of its benchmarks becomes a row.",
                                 name_of(harness->id))});
      progress.say(fmt::format("it measures the suite {} ({})", command, name_of(harness->id)));
    }
  }
  return all;
}

// Benchmarks often print their own times, and a check of such output would fail every run.
bool output_varies(const Benchmark& benchmark, const fs::path& tree) {
  constexpr double patience_seconds = 10;
  const Command command{.arguments = shell_script(benchmark.script),
                        .folder = tree,
                        .environment = {{"BUILD", tree.string()}},
                        .timeout_seconds = patience_seconds,
                        .output_limit = std::int64_t{64} << 20U};
  const Captured first = capture(command);
  if (!first.ok()) {
    return false;
  }
  const Captured second = capture(command);
  return second.ok() && second.out != first.out;
}

std::vector<Measured> measure_benchmarks(const std::string& project,
                                         const std::vector<Benchmark>& benchmarks,
                                         const fs::path& tree, Progress& progress) {
  std::vector<Measured> all;
  for (const auto& benchmark : benchmarks) {
    const std::string name = free_name(project, benchmark.name, all);
    progress.status("trying the benchmark " + printable(benchmark.name));
    const bool varies = !harness_in(benchmark.script, tree) && output_varies(benchmark, tree);
    all.push_back({name, benchmark.script,
                   fmt::format("What is timed: Meson's benchmark '{}'.", printable(benchmark.name)),
                   varies});
    progress.say(fmt::format("it measures the benchmark '{}'{}", printable(benchmark.name),
                             varies ? ", whose output varies and is not checked" : ""));
  }
  return all;
}

std::vector<Measured> choose_runs(const InitRequest& request, const std::string& name,
                                  const BuildSystem& system, Progress& progress) {
  if (!request.run.empty()) {
    return {measure_command(name, {request.run}, progress)};
  }
  const build::Cache cache(request.cache, holds_results, progress);
  const fs::path tree = build_a_copy(request, name, system.build, cache, progress);
  if (const auto benchmarks = meson_benchmarks_in(tree); !benchmarks.empty()) {
    return measure_benchmarks(name, benchmarks, tree, progress);
  }
  const Strings programs = programs_built(tree, name);
  if (auto found = measure_suites(name, programs, tree, progress); !found.empty()) {
    return found;
  }
  if (programs.empty()) {
    fail("the build made no program; name the command to measure with --run CMD");
  }
  return {measure_command(name, programs, progress)};
}

constexpr std::string_view study_part = R"(# A flagcost recipe. Run it with: flagcost run {file}

[study.{name}]
workloads = ["{workloads}"]
# The first is the baseline. `flagcost list` shows the others, and "mine=-fsome-flag" is your own.
variants = ["baseline", "stack-strong", "retpoline"]
)";

constexpr std::string_view workload_part = R"(
[workload.{name}]
# Copied for each variant, and never changed.
source = {{ path = {source} }}
# The variant's flags reach cc, c++, gcc, g++ and rustc, whatever this does with CFLAGS.
build = {build}

# {comment}
run = {run}
run_in = "build"
)";

constexpr std::string_view unchecked_part =
    R"(# Its output varies from run to run. Replace this by a check of the part that does not.
check = false
)";

constexpr std::string_view hints_part = R"(
# A number from the output instead of the time:
# metrics = [{{ name = "speed", pattern = 'speed: (\S+)', unit = "MB/s", better = "higher" }}]
# If the output varies, check a part of it or a file instead:
# check = {{ pattern = 'checksum: \S+', files = ["result.bin"] }}
# Made once, in the folder that runs know as $INPUT:
# input = 'seq 1000000 >numbers'

# `flagcost test` and --test run this in every build.
test = '{test}'
)";

} // namespace

fs::path write_first_recipe(const InitRequest& request, Progress& progress) {
  if (!fs::is_directory(request.folder)) {
    fail("{} is not a folder", request.folder.string());
  }
  fs::path file =
      request.file.empty() ? (request.folder / "flagcost.toml").lexically_normal() : request.file;
  if (fs::exists(fs::symlink_status(file))) {
    fail("{} exists already; edit it, or choose another name with -o", file.string());
  }
  const BuildSystem system = detect(request);
  const std::string name = name_from(fs::canonical(request.folder).filename().string(), "project");
  progress.say(fmt::format("build system: {}", system.name));
  const std::vector<Measured> runs = choose_runs(request, name, system, progress);
  const fs::path source = fs::relative(request.folder, fs::absolute(file).parent_path());
  std::string text =
      fmt::format(study_part, fmt::arg("file", printable(quote_word(file.filename().string()))),
                  fmt::arg("name", name), fmt::arg("workloads", join(names_of(runs), R"(", ")")));
  for (const auto& one : runs) {
    text += fmt::format(workload_part, fmt::arg("name", one.name),
                        fmt::arg("source", recipe::toml_string(source.string())),
                        fmt::arg("build", recipe::toml_string(system.build)),
                        fmt::arg("comment", one.comment),
                        fmt::arg("run", recipe::toml_string(one.run)));
    text += one.has_varying_output ? unchecked_part : "";
  }
  write_file(file, text + fmt::format(hints_part, fmt::arg("test", system.test)));
  return file;
}

} // namespace flagcost::init
