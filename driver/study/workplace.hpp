#pragma once

#include "source/tree.hpp"
#include "support/file_lock.hpp"
#include "support/progress.hpp"

namespace flagcost::study {

fs::path default_cache();

// A cache, and this process's turn at the machine. Many may build at once; one measures, and then
// nobody builds. That holds across all flagcost processes of one host that share the cache.
class Workplace {
public:
  // Makes the folder, and waits until building is allowed. Throws Error.
  Workplace(const fs::path& cache, Progress& progress);

  void start_measuring() { claim(FileLock::Mode::exclusive); }
  void start_building() { claim(FileLock::Mode::shared); }

  const fs::path& cache() const { return _cache; }
  // What lies among a user's sources without being one of them.
  source::Exclude not_sources() const;

  // Held shared by every process that uses the cache, and alone by one that prunes it.
  static fs::path users_lock(const fs::path& cache) { return cache / "locks" / "users"; }

private:
  void claim(FileLock::Mode mode);

  fs::path _cache;
  Progress& _progress;
  std::optional<FileLock> _use;
  std::optional<FileLock> _machine;
};

} // namespace flagcost::study
