#include "support/file_lock.hpp"

#include "support/error.hpp"
#include "support/interrupt.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>
#include <cstring>
#include <thread>

namespace flagcost {

std::optional<FileLock> FileLock::try_acquire(const fs::path& path, Mode mode) {
  std::error_code ignored;
  fs::create_directories(path.parent_path(), ignored); // opening reports what matters
  Descriptor file = open_file(path, O_RDWR | O_CREAT);
  if (flock(file.get(), (mode == Mode::shared ? LOCK_SH : LOCK_EX) | LOCK_NB) == 0) {
    return FileLock(std::move(file));
  }
  if (errno != EWOULDBLOCK) {
    fail("cannot lock {}: {}", path.string(), std::strerror(errno));
  }
  return std::nullopt;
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
