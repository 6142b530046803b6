#pragma once

#include "source/source_cache.hpp"
#include "support/progress.hpp"

namespace flagcost::build {

fs::path default_cache();

// Every process that uses a cache holds a shared lock on this file. Pruning locks it exclusively.
inline fs::path users_lock(const fs::path& cache) {
  return cache / "locks" / "users";
}

// An open cache folder. Its locks also keep building from disturbing measuring: among the flagcost
// processes of one machine that share the cache, either many build or one measures.
class Cache {
public:
  // Makes the folder, and waits until building is allowed. `not_source` recognises what may lie
  // among a user's sources without being one of them. Throws Error.
  Cache(const fs::path& folder, source::Exclude not_source, Progress& progress);

  // Both wait until the other processes allow it.
  void start_measuring() { lock_machine(FileLock::Mode::exclusive); }
  void start_building() { lock_machine(FileLock::Mode::shared); }

  const fs::path& folder() const { return _folder; }

  // Both bring a tree into the cache. They throw Error.
  source::Snapshot add_source(const Source& source) const;
  source::Snapshot add_prebuilt(const fs::path& folder) const;

private:
  void lock_machine(FileLock::Mode mode);

  fs::path _folder;
  source::Exclude _not_source;
  Progress& _progress;
  std::optional<FileLock> _users_lock;
  std::optional<FileLock> _machine_lock;
};

// Returns a table of what a cache holds.
std::string describe_cache(const fs::path& cache);

// Removes the sources and builds that were not used for this long, and what killed runs left
// behind. Returns a line that says how much was freed. Throws Error while a flagcost uses the
// cache.
std::string prune_cache(const fs::path& cache, double unused_seconds);

// A manifest records the files of a finished build. The build is reused only while they are
// unchanged.

// Lists the size and time of every file in `tree`, and of the `inputs` from outside it, and
// the hash of every program.
void write_manifest(const fs::path& manifest, const fs::path& tree,
                    const std::vector<fs::path>& inputs);

// Removes what runs have added to the tree. Returns false if a listed file is gone or has changed.
bool restore_from_manifest(const fs::path& manifest, const fs::path& tree);

} // namespace flagcost::build
