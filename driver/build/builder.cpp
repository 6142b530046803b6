#include "build/builder.hpp"

#include "build/cache.hpp"
#include "host/host.hpp"
#include "source/fetch.hpp"
#include "support/environment.hpp"
#include "support/hash.hpp"
#include "support/installation.hpp"
#include "support/pattern.hpp"

#include "source/tree.hpp"
#include <set>

namespace flagcost::build {
namespace {

constexpr std::int64_t longest_log = std::int64_t{1} << 30U;

// Lists the installed -dev packages with their versions. Headers and static libraries come from
// them, and a configure script may notice a new one.
std::string development_packages() {
  std::string found;
  bool wanted = false;
  for (const auto& line : lines(try_read_file("/var/lib/dpkg/status").value_or(""))) {
    if (line.starts_with("Package: ")) {
      wanted = line.ends_with("-dev");
    }
    if (wanted && (line.starts_with("Package: ") || line.starts_with("Version: "))) {
      found += line;
    }
  }
  return found;
}

// Hashes the files and folders that a build script names as $RECIPE_FOLDER/PATH.
Strings hashes_of_recipe_files(const Workload& workload) {
  static const Pattern mention(R"(RECIPE_FOLDER["}]*/?([^\s"';]*))");
  Strings hashes;
  for (std::string_view rest = workload.build.script; const auto name = mention.find(rest, 1);) {
    const fs::path path = workload.run.recipe_folder / *name;
    if (fs::is_regular_file(path)) {
      hashes.push_back(sha256_of_file(path));
    } else {
      hashes.push_back(!name->empty() && fs::is_directory(path) ? source::hash_tree(path)
                                                                : path.string());
    }
    rest.remove_prefix(rest.find("RECIPE_FOLDER") + 1);
  }
  return hashes;
}

std::string system_state() {
  Strings fields{sha256_of_file(helper_program("flagcost-shim")),
                 sha256_of_file(data_folder() / "include/flagcost.h"), development_packages(),
                 host_facts().at("cpu")}; // the CPU matters to -march=native
  for (const auto* name : {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH",
                           "COMPILER_PATH", "GCC_EXEC_PREFIX", "PKG_CONFIG_PATH", "LD_RUN_PATH",
                           "CMAKE_PREFIX_PATH", "CMAKE_BUILD_TYPE", "CMAKE_TOOLCHAIN_FILE"}) {
    fields.push_back(environment_variable(name));
  }
  return sha256_of_fields(fields);
}

// Returns the values of the $VARIABLES that a command names.
Strings variables_in(const std::string& command) {
  return transformed(split(replace_all(command, "${", "$"), '$'), [](const std::string& piece) {
    const std::string name(Pattern(R"(^\w*)").find(piece, 0).value_or(""));
    return name == "PWD" ? "" : environment_variable(name);
  });
}

// Runs the build step or the test step, and returns why it failed.
std::optional<std::string> run_step(const BuildRequest& request, std::string_view name,
                                    Command command, const fs::path& log, double& cpu_seconds) {
  constexpr std::size_t tail = 200'000;
  command.stdout_file = command.stderr_file = log;
  command.output_limit = longest_log;
  const Outcome outcome = Process(command).wait();
  cpu_seconds = outcome.cpu_seconds;
  if (succeeded(outcome)) {
    return std::nullopt;
  }
  std::string reason =
      fmt::format("the {} {}: {}", name, describe(outcome), error_excerpt(read_tail(log, tail)));
  if (const Strings missing = source::missing_packages(request.workload->build.packages);
      !missing.empty()) {
    reason += fmt::format("; it needs: sudo apt-get install {}", join(missing, " "));
  }
  if (is_disk_full(log)) {
    reason += "; the cache's disk is full: free some space or choose another with --cache";
  }
  return fmt::format("{}; see {}", reason, log.string());
}

// Returns the parameters that the build depends on. All values of the others share one build.
std::map<std::string, std::string> parameters_of(const BuildRequest& request) {
  return recipe::values_named_in(
      request.workload->build.script + "\n" + request.workload->build.test, *request.workload);
}

// Returns the files and include folders that a compiler's command names.
std::vector<fs::path> paths_read_by(const shim::Invocation& invocation) {
  std::vector<fs::path> paths = invocation.sources;
  std::string previous;
  for (const auto& word : invocation.arguments) {
    const fs::path extension = fs::path(word).extension();
    if (word.starts_with("-I") && word.size() > 2) {
      paths.push_back(invocation.directory / word.substr(2));
    } else if (contains(Strings{"-I", "-isystem", "-iquote", "-include"}, previous) ||
               (!word.starts_with('-') && (extension == ".a" || extension == ".o"))) {
      paths.push_back(invocation.directory / word);
    }
    previous = word;
  }
  return paths;
}

// Returns the files that the build read from outside the cache, which the hash of its source does
// not cover. The system's headers and libraries are left out, as every key covers them.
std::vector<fs::path> inputs_outside(const std::vector<shim::Invocation>& log,
                                     const fs::path& cache) {
  std::set<fs::path> named;
  for (const auto& invocation : log) {
    std::ranges::copy(paths_read_by(invocation), std::inserter(named, named.end()));
  }
  std::vector<fs::path> inputs;
  for (const auto& name : named) {
    std::error_code gone;
    const fs::path path = fs::canonical(name, gone);
    if (gone || is_within(path, cache) || is_within(path, "/usr/include") ||
        is_within(path, "/usr/lib")) {
      continue;
    }
    inputs.push_back(path);
    const auto options = fs::directory_options::skip_permission_denied;
    for (const auto& entry : fs::recursive_directory_iterator(path, options, gone)) {
      const std::string extension = entry.path().extension().string();
      if ((extension.starts_with(".h") || extension.starts_with(".in")) &&
          !is_within(entry.path(), cache)) {
        inputs.push_back(entry.path());
      }
    }
  }
  return inputs;
}

} // namespace

const Strings& ignored_variables() {
  static const Strings names{"CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "ASFLAGS"};
  return names;
}

Environment header_environment() {
  Environment environment;
  for (const auto* name : {"C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"}) {
    environment[name] = join(
        without({(data_folder() / "include").string(), environment_variable(name)}, {""}), ":");
  }
  return environment;
}

std::vector<fs::path> programs_in(const fs::path& tree) {
  return filtered(files_below(tree),
                  [](const fs::path& file) { return kind_of_file(file) == FileKind::program; });
}

Builder::Builder(const fs::path& cache, unsigned jobs)
    : _cache(cache), _jobs(jobs), _system_sha256(system_state()), _work(cache / "tmp") {}

std::string Builder::key_of(const BuildRequest& request) const {
  Strings fields{_system_sha256,
                 request.source->sha256,
                 request.toolchain ? request.toolchain->identity().fingerprint : "",
                 request.workload->build.script,
                 request.workload->build.test,
                 request.workload->build.copy_to.string(),
                 sha256_of_fields(variables_in(request.workload->build.script)),
                 sha256_of_fields(request.flags.compile),
                 sha256_of_fields(request.flags.link),
                 std::to_string(request.layout_seed)};
  append(fields, hashes_of_recipe_files(*request.workload));
  for (const auto& source : request.flags.link_sources) {
    fields.push_back(sha256_of_file(source.path));
  }
  for (const auto& [name, value] : parameters_of(request)) {
    append(fields, {name, value});
  }
  constexpr std::size_t key_length = 20;
  return sha256_of_fields(fields).substr(0, key_length);
}

Environment Builder::prepare_environment(const BuildRequest& request,
                                         const fs::path& folder) const {
  const fs::path tree = folder / "tree";
  Environment environment = request.toolchain->intercept(
      folder / "shim", {.compile_flags = request.flags.compile,
                        .link_flags = request.flags.link,
                        .link_sources = transformed(request.flags.link_sources, &LinkSource::path),
                        .build_folder = tree,
                        .share_folder = _work / sha256_of_fields({request.source->sha256,
                                                                  request.workload->build.script}),
                        .slots_folder = _work / "slots",
                        .jobs = _jobs,
                        .layout_seed = request.layout_seed});
  for (const auto& name : ignored_variables()) {
    environment[name] = std::nullopt;
  }
  for (const auto& [name, value] : parameters_of(request)) {
    environment[name] = value;
  }
  environment.merge(header_environment());
  environment["RECIPE_FOLDER"] = request.workload->run.recipe_folder.string();
  environment["MAKEFLAGS"] = std::nullopt;
  environment["BUILD"] = tree.string();
  environment["JOBS"] = std::to_string(_jobs);
  environment["FLAGCOST_PATCHED"] = request.source->is_debian_package() ? "yes" : "no";
  environment["TESTS"] = request.workload->build.test.empty() ? "no" : "yes";
  return environment;
}

Build Builder::build_afresh(const BuildRequest& request, const fs::path& folder) const {
  Build build{.tree = folder / "tree"};
  remove_tree(folder);
  source::copy_tree(request.source->folder, build.tree / request.workload->build.copy_to);
  if (request.toolchain) {
    Command command{.arguments = shell_script(request.workload->build.script),
                    .folder = build.tree,
                    .environment = prepare_environment(request, folder)};
    build.failure = run_step(request, "build", command, folder / "build.log", build.cpu_seconds);
    if (!build.failure && !request.workload->build.test.empty()) {
      command.arguments = shell_script(request.workload->build.test);
      command.timeout_seconds = request.test_seconds;
      double uncounted = 0;
      build.failure = run_step(request, "test step", command, folder / "test.log", uncounted);
    }
    build.log = shim::read_log(folder / "shim");
  }
  if (!is_disk_full(folder)) {
    write_file(folder / "compile_commands.json", shim::compile_commands(build.log));
  }
  if (!build.failure) {
    write_file(folder / "workload", request.workload->name);
    write_file(folder / "cpu-seconds", fmt::format("{}", build.cpu_seconds));
    write_manifest(folder / "manifest", build.tree, inputs_outside(build.log, _cache));
  }
  return build;
}

bool Builder::is_cached(const BuildRequest& request) const {
  return fs::exists(_cache / "builds" / key_of(request) / "manifest");
}

Build Builder::build(const BuildRequest& request) const {
  try {
    const std::string key = key_of(request);
    const fs::path folder = _cache / "builds" / key;
    const FileLock lock = FileLock::acquire(_cache / "locks" / key, FileLock::Mode::exclusive);
    if (!restore_from_manifest(folder / "manifest", folder / "tree")) {
      return build_afresh(request, folder);
    }
    mark_used(folder);
    return {.tree = folder / "tree",
            .cached = true,
            .cpu_seconds =
                parse_number(try_read_file(folder / "cpu-seconds").value_or("")).value_or(0),
            .log = shim::read_log(folder / "shim")};
  } catch (const std::runtime_error& error) { // an Error, or a filesystem_error
    return {.failure = error.what()};
  }
}

} // namespace flagcost::build
