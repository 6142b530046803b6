#pragma once

#include "base/support/progress.hpp"
#include "build/source/source_cache.hpp"

namespace flagcost::build {

fs::path default_cache();

// Every process that uses a cache holds a shared lock on this file. Pruning locks it exclusively.
inline fs::path users_lock(const fs::path& cache) {
  return cache / "locks" / "users";
}

// An open cache folder. Its locks also keep building from disturbing measuring: among the flagcost
// processes of one machine that share the cache, either many build or one measures.
//
// Nothing orders the work of several machines, so each uses a set of builds that no other machine
// is using at the time.
class Cache {
public:
  // Makes the folder, and waits until building is allowed. `not_source` recognises what may lie
  // among a user's sources without being one of them. Throws Error.
  Cache(const fs::path& folder, source::Exclude not_source, Progress& progress);

  // Both wait until the other processes allow it.
  void start_measuring() { lock_machine(FileLock::Mode::exclusive); }
  void start_building() { lock_machine(FileLock::Mode::shared); }

  const fs::path& folder() const { return _folder; }
  unsigned build_set() const { return _build_set; }

  // Both bring a tree into the cache. They throw Error.
  source::Snapshot add_source(const Source& source) const;
  source::Snapshot add_prebuilt(const fs::path& folder) const;

private:
  void lock_machine(FileLock::Mode mode);
  void take_build_set();

  fs::path _folder;
  source::Exclude _not_source;
  Progress& _progress;
  std::optional<FileLock> _users_lock;
  std::optional<FileLock> _machine_lock;
  unsigned _build_set = 0;
  std::optional<FileLock> _build_set_lock;
};

// While this file is there and the folder that it names exists, jobs wait for the cache's sources,
// and pruning keeps them.
inline fs::path claim_on_sources(const fs::path& cache, const std::string& name) {
  return cache / "claims" / name;
}

// Returns a table of what a cache holds.
std::string describe_cache(const fs::path& cache);

// Removes the sources and builds that were not used for this long, and what killed runs left
// behind. Returns a line that says how much was freed. Throws Error while a flagcost uses the
// cache.
std::string prune_cache(const fs::path& cache, double unused_seconds);

} // namespace flagcost::build
