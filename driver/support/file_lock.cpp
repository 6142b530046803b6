#include "support/file_lock.hpp"

#include "support/error.hpp"
#include "support/interrupt.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <thread>

namespace flagcost {

std::optional<FileLock> FileLock::open_and_lock(const fs::path& path, int operation) {
  std::error_code ignored;
  fs::create_directories(path.parent_path(), ignored); // if this fails, so does open_file
  Descriptor file = open_file(path, O_RDWR | O_CREAT);
  if (TEMP_FAILURE_RETRY(flock(file.get(), operation)) == 0) {
    return FileLock(std::move(file));
  }
  if (errno != EWOULDBLOCK) {
    fail("cannot lock {}: {}", path.string(), std::strerror(errno));
  }
  return std::nullopt;
}

std::optional<FileLock> FileLock::try_acquire(const fs::path& path, Mode mode) {
  return open_and_lock(path, (mode == Mode::shared ? LOCK_SH : LOCK_EX) | LOCK_NB);
}

FileLock FileLock::acquire_blocking(const fs::path& path) {
  return open_and_lock(path, LOCK_EX).value();
}

FileLock FileLock::acquire(const fs::path& path, Mode mode, const std::function<void()>& on_wait) {
  for (bool first = true;; first = false) {
    if (auto lock = try_acquire(path, mode)) {
      return std::move(*lock);
    }
    if (first && on_wait) {
      on_wait();
    }
    throw_if_interrupted();
    std::this_thread::sleep_for(std::chrono::milliseconds(25));
  }
}

} // namespace flagcost
