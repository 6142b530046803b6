#include "base/support/file_lock.hpp"

#include "base/support/error.hpp"
#include "base/support/interrupt.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <thread>

namespace flagcost {
namespace {

Descriptor open_for_locks(const fs::path& path) {
  std::error_code ignored;
  fs::create_directories(path.parent_path(), ignored); // if this fails, so does open_file
  return open_file(path, O_RDWR | O_CREAT);
}

// On NFS, flock locks every byte of the file, and so would shut out SQLite's own locks, which lie
// far into it. This lock belongs to the open file as that of flock does, but covers one byte.
bool lock_byte(const Descriptor& file, const fs::path& path, int command, short type,
               unsigned byte = 0) {
  const struct flock range{.l_type = type, .l_start = byte, .l_len = 1};
  if (TEMP_FAILURE_RETRY(fcntl(file.get(), command, &range)) == 0) {
    return true;
  }
  if (errno != EAGAIN) {
    fail("cannot lock {}: {}", path.string(), std::strerror(errno));
  }
  return false;
}

} // namespace

std::optional<FileLock> FileLock::try_acquire(const fs::path& path, Mode mode) {
  Descriptor file = open_for_locks(path);
  if (!lock_byte(file, path, F_OFD_SETLK, mode == Mode::shared ? F_RDLCK : F_WRLCK)) {
    return std::nullopt;
  }
  return FileLock(std::move(file));
}

FileLock FileLock::acquire_blocking(const fs::path& path) {
  Descriptor file = open_for_locks(path);
  lock_byte(file, path, F_OFD_SETLKW, F_WRLCK);
  return FileLock(std::move(file));
}

// A process cannot sleep on several locks at once. So the holder of the first byte polls the next
// ones, while the other processes sleep on that byte.
FileLock FileLock::acquire_one_of(const fs::path& path, unsigned count) {
  FileLock lock = acquire_blocking(path);
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
    for (unsigned byte = 1; byte <= count; ++byte) {
      if (lock_byte(lock._file, path, F_OFD_SETLK, F_WRLCK, byte)) {
        lock_byte(lock._file, path, F_OFD_SETLK, F_UNLCK);
        return lock;
      }
    }
  }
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
