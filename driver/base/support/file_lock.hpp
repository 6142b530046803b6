#pragma once

#include "base/support/files.hpp"

#include <functional>

namespace flagcost {

// An advisory lock on a file. The kernel releases it when its holder dies.
class FileLock {
public:
  enum class Mode : std::uint8_t { shared, exclusive };

  // Waits for the lock, and calls `on_wait` once if another holds it. Throws Interrupted.
  static FileLock acquire(const fs::path& path, Mode mode,
                          const std::function<void()>& on_wait = {});
  // Returns nothing, without waiting, if another holds the lock.
  static std::optional<FileLock> try_acquire(const fs::path& path, Mode mode);
  // Takes an exclusive lock. It waits in the kernel, which costs no CPU time but does not notice
  // the interrupts of interrupt.hpp.
  static FileLock acquire_blocking(const fs::path& path);
  // Waits in the same way for any one of `count` exclusive locks, which share the file.
  static FileLock acquire_one_of(const fs::path& path, unsigned count);

private:
  explicit FileLock(Descriptor file) : _file(std::move(file)) {}

  Descriptor _file;
};

} // namespace flagcost
