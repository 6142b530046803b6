#pragma once

#include "base/support/file_watch.hpp"
#include "build/builder/manifest.hpp"
#include "build/builder/toolchain.hpp"
#include "build/source/source_cache.hpp"

#include <mutex>

namespace flagcost::build {

// A shared library that another build made.
struct LibraryFile {
  fs::path path;
  std::string sha256;
};

using LibraryFiles = std::map<std::string, LibraryFile>; // by the names that programs ask for

// The folder with a build's own copies of the rebuilt libraries, given the build's tree.
inline fs::path library_folder_of(const fs::path& tree) {
  return tree.parent_path() / "libraries";
}

// The files of Rust's standard library have paths within a sysroot for their names. They are linked
// in, and all others are loaded.
inline bool is_linked_in(const LibraryFiles::value_type& file) {
  return contains(file.first, "/");
}

// How a build gets the profile that its flags ask for.
struct Training {
  std::string key; // covers all that the run depends on
  // Runs the programs of a tree, which write to the folder `profile`, and adds the files that they
  // read to `inputs`. Returns why that failed.
  std::function<std::optional<std::string>(const fs::path& tree, const fs::path& profile,
                                           FileUses& inputs)>
      run;
};

struct BuildRequest {
  const Workload* workload = nullptr;
  const source::Snapshot* source = nullptr;
  const Toolchain* toolchain = nullptr; // if null, the source is prebuilt and is only copied
  Flags flags;
  LibraryFiles libraries; // its programs are to load these in place of the system's
  std::optional<Training> training;
  std::string patch; // for its copy of the source
};

struct Build {
  std::optional<std::string> failure;
  bool is_unsupported = false; // the failure is that rustc lacks a flag
  fs::path tree;               // the paths of all builds have the same length
  bool cached = false;
  double cpu_seconds = 0;
  std::vector<shim::Invocation> log;
  std::vector<shim::RustCall> crates;
  OutsideFiles outside;
  std::string changed;      // the file or variable for whose change it was made again, if any
  std::int64_t made_at = 0; // tells it from a later build in the same folder

  // Whether another flagcost has built in its place since.
  bool is_replaced() const;
  // What its compilers have printed so far.
  std::vector<shim::Messages> messages() const;
};

// While this lasts, commands may work in a finished build as its own steps did, and no other
// flagcost touches that build. What they compile is forgotten afterwards.
class OpenBuild {
public:
  OpenBuild(const OpenBuild&) = delete;
  OpenBuild& operator=(const OpenBuild&) = delete;
  ~OpenBuild();

  const Environment& environment() const { return _environment; }
  // The build's calls of the compiler, with those that were made since.
  std::vector<shim::Invocation> log() const { return shim::read_log(_shim_folder); }
  std::vector<shim::RustCall> crates() const { return shim::read_rust_log(_shim_folder); }

private:
  friend class Builder;
  OpenBuild(FileLock lock, fs::path shim_folder, Environment environment);

  FileLock _lock;
  fs::path _shim_folder;
  Environment _environment;
  std::map<fs::path, std::uintmax_t> _log_sizes;
};

struct BuilderSettings {
  fs::path cache;
  unsigned build_set = 0; // as the open cache gives it
  unsigned jobs = 1;
  bool watches_files = true; // if not, nothing tells when a build is out of date, so none is reused
  // Libraries take long to build, and serve many studies and jobs. So their builds see nothing of
  // the terminal or job, and their compilations stay in the cache for later builds.
  bool is_for_libraries = false;
};

// Lists the executables and shared libraries in a build's tree.
std::vector<fs::path> programs_in(const fs::path& tree);

// The same, with those that the build wrote elsewhere.
std::vector<fs::path> programs_made_by(const Build& build);

// Builds into the cache, or reuses what is there. Several threads and processes may share a cache.
class Builder {
public:
  explicit Builder(BuilderSettings settings);

  Build build(const BuildRequest& request) const;
  bool is_cached(const BuildRequest& request) const;
  // Equal requests have the same tree.
  fs::path tree_of(const BuildRequest& request) const { return _builds / key_of(request) / "tree"; }
  // The request must have been built, and must not be built or opened again meanwhile.
  OpenBuild open(const BuildRequest& request) const;
  const BuilderSettings& settings() const { return _settings; }
  // How many calls of the compiler the build has finished. It may be under way.
  std::size_t count_compiler_calls(const BuildRequest& request) const;

private:
  Environment environment_of(const BuildRequest& request) const;
  fs::path share_folder_of(const BuildRequest& request) const;
  std::string key_of(const BuildRequest& request) const;
  Environment prepare_environment(const BuildRequest& request, const fs::path& folder) const;
  Build run_steps(const BuildRequest& request, const fs::path& folder,
                  const FileWatch& watch) const;
  Build run_steps_with_profile(BuildRequest request, const fs::path& folder, const FileWatch& watch,
                               FileUses& training_inputs) const;
  Build build_afresh(const BuildRequest& request, const fs::path& folder) const;
  FileLock lock(const std::string& key) const;
  bool is_first_request(const std::string& key) const;

  BuilderSettings _settings;
  fs::path _builds;           // with its links resolved, as in the paths that a watch gives
  Environment _environment;   // the changes to the user's that all its builds have
  std::string _system_sha256; // covers what every build depends on besides its request
  TemporaryFolder _work;      // holds the compilations that this builder's builds share
  mutable std::mutex _mutex;
  mutable std::set<std::string> _requested; // the keys
};

} // namespace flagcost::build
