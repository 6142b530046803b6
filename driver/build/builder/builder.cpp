#include "build/builder/builder.hpp"

#include "base/host/host.hpp"
#include "base/support/hash.hpp"
#include "base/support/held_folder.hpp"
#include "base/support/installation.hpp"
#include "base/support/progress.hpp"
#include "base/support/safekeeping.hpp"
#include "build/builder/layouts.hpp"
#include "build/builder/missing_package.hpp"
#include "build/builder/profile.hpp"
#include "build/source/fetch.hpp"

namespace flagcost::build {
namespace {

constexpr std::int64_t longest_log = std::int64_t{1} << 30U;

constexpr std::size_t key_length = 20;
constexpr std::string_view system_loader = "/lib64/ld-linux-x86-64.so.2";

std::string system_state(const Environment& environment) {
  // The processor matters to -march=native.
  Strings fields{sha256_of_file(helper_program("flagcost-shim")), host_facts().at("cpu")};
  for (const auto& [name, value] : variables_with(environment)) {
    if (!tells_of_surroundings(name)) {
      append(fields, {name, value});
    }
  }
  return sha256_of_fields(fields);
}

// Runs a step of the build, adds its time to `cpu_seconds`, and returns why it failed.
std::optional<std::string> run_step(const BuildRequest& request, Command command,
                                    const fs::path& log, double& cpu_seconds) {
  constexpr std::size_t tail = 200'000;
  command.stdout_file = command.stderr_file = log;
  command.output_limit = longest_log;
  const Outcome outcome = Process(command).wait();
  cpu_seconds += outcome.cpu_seconds;
  if (succeeded(outcome)) {
    return std::nullopt;
  }
  const std::string printed = read_tail(log, tail);
  std::string reason = fmt::format("the build {}: {}", describe(outcome), error_excerpt(printed));
  if (is_disk_full(fs::temp_directory_path())) {
    reason += "; the temporary folder is full: free some space, or set TMPDIR to one that has more";
  } else if (blames_watch(printed)) {
    reason += "; a build that needs ptrace or sudo cannot be watched: add --no-watch";
  }
  if (const Strings missing = source::missing_packages(request.workload->build.packages);
      !missing.empty()) {
    reason += fmt::format("; it needs: sudo apt-get install {}", join(missing, " "));
  } else {
    reason += advice_on_package(error_excerpt(printed), request.toolchain->identity().dialect);
  }
  if (is_disk_full(log)) {
    reason += "; the cache's disk is full: free some space or choose another with --cache";
  }
  return fmt::format("{}; see {}", reason, log.string());
}

// Returns the parameters that the build depends on. All values of the others share one build.
std::map<std::string, std::string> parameters_of(const BuildRequest& request) {
  const BuildSteps& steps = request.workload->build;
  return recipe::values_named_in(join({steps.script, steps.unwatched, steps.test}, "\n"),
                                 *request.workload);
}

// Returns where the rebuilt dynamic loader will be, or nothing if the programs keep the system's.
fs::path loader_of(const BuildRequest& request, const fs::path& tree) {
  const fs::path name = fs::path(system_loader).filename();
  return request.libraries.contains(name) ? library_folder_of(tree) / name : "";
}

// The build gets copies, so that nothing changes under its runs if a library is built again.
void copy_libraries(const LibraryFiles& libraries, const fs::path& folder) {
  for (const auto& [name, file] : libraries) {
    fs::remove(folder / name); // a link to the system's loader may be there
    fs::create_directories((folder / name).parent_path());
    fs::copy_file(file.path, folder / name);
    if (sha256_of_file(folder / name) != file.sha256) {
      fail("another flagcost has replaced {} meanwhile; add --resume", file.path.string());
    }
  }
}

fs::path manifest_beside(const fs::path& tree) {
  return tree.parent_path() / "manifest";
}

} // namespace

bool Build::is_replaced() const {
  return change_time(manifest_beside(tree)) != made_at;
}

std::vector<shim::Messages> Build::messages() const {
  return tree.empty() ? std::vector<shim::Messages>()
                      : shim::read_messages(tree.parent_path() / "shim");
}

OpenBuild::OpenBuild(FileLock lock, fs::path shim_folder, Environment environment)
    : _lock(std::move(lock)), _shim_folder(std::move(shim_folder)),
      _environment(std::move(environment)) {
  for (const fs::path& log : shim::logs_in(_shim_folder)) {
    _log_sizes[log] = fs::file_size(log);
  }
}

OpenBuild::~OpenBuild() {
  for (const auto& [log, size] : _log_sizes) {
    std::error_code gone;
    fs::resize_file(log, size, gone);
  }
}

std::vector<fs::path> programs_in(const fs::path& tree) {
  return filtered(files_below(tree),
                  [](const fs::path& file) { return kind_of_file(file) == FileKind::program; });
}

std::vector<fs::path> programs_made_by(const Build& build) {
  std::vector<fs::path> programs = programs_in(build.tree);
  for (const auto& [file, sha256] : build.outside.written) {
    if (kind_of_file(file) == FileKind::program) {
      programs.push_back(file);
    }
  }
  return programs;
}

Builder::Builder(BuilderSettings settings)
    : _settings(std::move(settings)), _builds(fs::weakly_canonical(_settings.cache / "builds")),
      _environment(_settings.is_for_libraries ? library_environment() : common_environment()),
      _system_sha256(system_state(_environment)),
      _work(fs::weakly_canonical(_settings.cache / "tmp")) {}

std::string Builder::key_of(const BuildRequest& request) const {
  // The cache's path is among the fields, because a build that was moved may not work.
  Strings fields{_system_sha256,
                 _builds.string(),
                 std::to_string(_settings.build_set),
                 _settings.watches_files ? "watched" : "",
                 request.source->sha256,
                 request.toolchain ? request.toolchain->identity().fingerprint : "",
                 request.workload->build.script,
                 request.workload->build.unwatched,
                 request.workload->build.test.empty() ? "" : "with tests",
                 request.workload->build.copy_to.string(),
                 request.source->is_debian_package() ? "patched" : "",
                 sha256_of_fields(request.flags.compile),
                 sha256_of_fields(request.flags.link),
                 sha256_of_fields(request.flags.rust)};

  for (const auto& source : request.flags.link_sources) {
    fields.push_back(sha256_of_file(source.path));
  }
  for (const auto& [name, value] : parameters_of(request)) {
    append(fields, {name, value});
  }
  for (const auto& [name, file] : request.libraries) {
    append(fields, {name, file.sha256});
  }
  append(fields, distinct({request.patch}));
  if (request.training) {
    fields.push_back(request.training->key);
  }
  return sha256_of_fields(fields).substr(0, key_length);
}

// Returns the changes to the user's environment that do not depend on the build's folder.
Environment Builder::environment_of(const BuildRequest& request) const {
  Environment environment = _environment;
  for (const auto& [name, value] : parameters_of(request)) {
    environment[name] = value;
  }
  environment["RECIPE_FOLDER"] = request.workload->run.recipe_folder.string();
  environment["FLAGCOST_PATCHED"] = request.source->is_debian_package() ? "yes" : "no";
  environment["TESTS"] = request.workload->build.test.empty() ? "no" : "yes";
  return environment;
}

fs::path Builder::share_folder_of(const BuildRequest& request) const {
  const std::string name =
      sha256_of_fields({request.source->sha256, request.workload->build.script, _system_sha256,
                        request.toolchain->identity().fingerprint});
  if (!_settings.is_for_libraries) {
    return _work / name;
  }
  // It lies among the builds, and is listed and pruned as one.
  const fs::path folder = _builds / name.substr(0, key_length);
  make_own_folder(folder);
  write_file(folder / "workload", request.workload->name + " (single compilations)");
  return folder;
}

Environment Builder::prepare_environment(const BuildRequest& request,
                                         const fs::path& folder) const {
  const fs::path tree = folder / "tree";
  const auto linked_in = std::ranges::count_if(request.libraries, is_linked_in);
  const bool loads_libraries = linked_in < std::ssize(request.libraries);
  Environment environment = request.toolchain->intercept(
      folder / "shim", {.compile_flags = request.flags.compile,
                        .link_flags = request.flags.link,
                        .rust_flags = request.flags.rust,
                        .link_sources = transformed(request.flags.link_sources, &LinkSource::path),
                        .build_folder = tree,
                        .share_folder = share_folder_of(request),
                        .slots_folder = _work / "slots",
                        .jobs = _settings.jobs,
                        .library_folder = loads_libraries ? library_folder_of(tree) : "",
                        .loader = loader_of(request, tree),
                        .rust_sysroot = linked_in > 0 ? library_folder_of(tree) : ""});
  environment.merge(environment_of(request));
  environment["BUILD"] = environment[held_folder::variable] = tree.string();
  environment["JOBS"] = std::to_string(_settings.jobs);
  return environment;
}

Build Builder::run_steps(const BuildRequest& request, const fs::path& folder,
                         const FileWatch& watch) const {
  Build build{.tree = folder / "tree"};
  source::copy_tree(request.source->folder, build.tree / request.workload->build.copy_to);
  if (!request.patch.empty()) {
    write_file(folder / "patch", request.patch);
    source::run_tool({.arguments = {"patch", "-p1", "--binary", "--force",
                                    "--no-backup-if-mismatch", "-i", folder / "patch"},
                      .folder = build.tree / request.workload->build.copy_to},
                     "patch", "apply an exemption");
  }
  const BuildSteps& steps = request.workload->build;
  if (request.toolchain) {
    const Environment environment = prepare_environment(request, folder);
    const auto command_for = [&](const std::string& script) {
      return Command{
          .arguments = shell_script(script), .folder = build.tree, .environment = environment};
    };
    LibraryFiles loaded = request.libraries;
    LibraryFiles linked_in = request.libraries;
    std::erase_if(loaded, is_linked_in);
    std::erase_if(linked_in, std::not_fn(is_linked_in));
    remove_tree(library_folder_of(build.tree));
    copy_libraries(linked_in, library_folder_of(build.tree));
    // While it builds, its programs get the system's libraries, which packaging tools insist on.
    if (const fs::path loader = loader_of(request, build.tree); !loader.empty()) {
      fs::create_directory(loader.parent_path());
      fs::create_symlink(system_loader, loader);
    }
    const Command command = command_for(steps.script);
    build.failure = run_step(request, _settings.watches_files ? watch.watched(command) : command,
                             folder / "build.log", build.cpu_seconds);
    if (!build.failure && !steps.unwatched.empty()) {
      build.failure =
          run_step(request, command_for(steps.unwatched), folder / "build.log", build.cpu_seconds);
    }
    copy_libraries(loaded, library_folder_of(build.tree));
    build.log = shim::read_log(folder / "shim");
    build.crates = shim::read_rust_log(folder / "shim");
    if (const auto refusal = shim::why_rustc_refused(folder / "shim")) {
      build.failure = refusal;
      build.is_unsupported = true;
    }
  }
  return build;
}

// Both builds are made in the same place, because compilers know a static function in a profile by
// the path of its source.
Build Builder::run_steps_with_profile(BuildRequest request, const fs::path& folder,
                                      const FileWatch& watch, FileUses& training_inputs) const {
  const fs::path profile = folder / "profile";
  Workload untested = *request.workload;
  untested.build.test.clear();
  BuildRequest instrumented = request;
  instrumented.workload = &untested;
  instrumented.flags = writing_profile(request.flags, profile);
  Build first = run_steps(instrumented, folder, FileWatch());
  first.failure =
      first.failure ? first.failure : request.training->run(first.tree, profile, training_inputs);
  first.failure = first.failure ? first.failure : finish_profile(*request.toolchain, profile);
  if (first.failure) {
    return first;
  }
  remove_tree(first.tree);
  remove_tree(folder / "shim");
  request.flags = reading_profile(request.flags, profile);
  Build build = run_steps(request, folder, watch);
  if (!build.failure && _settings.watches_files) {
    build.failure = why_profile_unused(watch.uses(), profile);
  }
  build.cpu_seconds += first.cpu_seconds;
  return build;
}

Build Builder::build_afresh(const BuildRequest& request, const fs::path& folder) const {
  remove_tree(folder);
  make_own_folder(folder);
  const FileWatch watch;
  FileUses training_inputs;
  Build build;
  try {
    build = request.training ? run_steps_with_profile(request, folder, watch, training_inputs)
                             : run_steps(request, folder, watch);
  } catch (...) { // an interrupted build may have taken a file too
    if (const auto taken =
            keep_if_files_were_taken(watch.uses(), {{"build", folder / "tree"}}, _settings.cache)) {
      Progress().warn("the build " + *taken);
    }
    throw;
  }
  FileUses uses = watch.uses();
  if (const auto taken = keep_if_files_were_taken(uses, {{"build", build.tree}}, _settings.cache)) {
    build.failure = fmt::format("the build {}; have it copy that file instead", *taken);
  }
  if (!is_disk_full(folder)) {
    write_file(folder / "compile_commands.json", shim::compile_commands(build.log));
  }
  if (!build.failure) {
    write_file(folder / "workload", request.workload->name);
    write_file(folder / "cpu-seconds", fmt::format("{}", build.cpu_seconds));
    uses.merge(training_inputs);
    const Manifest manifest =
        Manifest::of_build(build.tree, {_builds, _work.path().parent_path()}, uses,
                           variables_with(environment_of(request)), request.workload->build.script);
    manifest.write(manifest_beside(build.tree));
    build.outside = manifest.outside_files();
    build.made_at = change_time(manifest_beside(build.tree));
  }
  return build;
}

bool Builder::is_cached(const BuildRequest& request) const {
  return fs::exists(manifest_beside(tree_of(request)));
}

std::size_t Builder::count_compiler_calls(const BuildRequest& request) const {
  const fs::path folder = _builds / key_of(request) / "shim";
  return shim::read_log(folder).size() + shim::read_rust_log(folder).size();
}

FileLock Builder::lock(const std::string& key) const {
  return FileLock::acquire(_settings.cache / "locks" / key, FileLock::Mode::exclusive);
}

OpenBuild Builder::open(const BuildRequest& request) const {
  FileLock in_use = lock(key_of(request));
  const fs::path folder = tree_of(request).parent_path();
  return {std::move(in_use), folder / "shim", prepare_environment(request, folder)};
}

bool Builder::is_first_request(const std::string& key) const {
  const std::lock_guard guard(_mutex);
  return _requested.insert(key).second;
}

Build Builder::build(const BuildRequest& request) const {
  try {
    const std::string key = key_of(request);
    const fs::path folder = _builds / key;
    const fs::path tree = folder / "tree";
    const FileLock in_use = lock(key);
    // Only the first request for a key checks the inputs. A later one must not replace a build that
    // the first is using.
    const bool is_first = is_first_request(key);
    const auto manifest = Manifest::read(manifest_beside(tree));
    if (!manifest || (is_first && !_settings.watches_files)) {
      return build_afresh(request, folder);
    }
    put_back_originals(folder); // a flagcost that was killed may have left a layout in place
    auto changed = manifest->changed_in_tree();
    if (!changed && is_first) {
      changed = manifest->changed_input(variables_with(environment_of(request)));
    }
    if (changed) {
      Build build = build_afresh(request, folder);
      build.changed = *changed;
      return build;
    }
    manifest->clean(tree);
    mark_used(folder);
    return {.tree = tree,
            .cached = true,
            .cpu_seconds =
                parse_number(try_read_file(folder / "cpu-seconds").value_or("")).value_or(0),
            .log = shim::read_log(folder / "shim"),
            .crates = shim::read_rust_log(folder / "shim"),
            .outside = manifest->outside_files(),
            .made_at = change_time(manifest_beside(tree))};
  } catch (const std::runtime_error& error) { // an Error, or a filesystem_error
    return {.failure = error.what()};
  }
}

} // namespace flagcost::build
