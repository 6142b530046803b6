#include "base/support/file_lock.hpp"

#include "base/support/error.hpp"
#include "base/support/interrupt.hpp"

#include <fcntl.h>

#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <thread>

namespace flagcost {

std::optional<FileLock> FileLock::open_and_lock(const fs::path& path, Mode mode, int command) {
  std::error_code ignored;
  fs::create_directories(path.parent_path(), ignored); // if this fails, so does open_file
  Descriptor file = open_file(path, O_RDWR | O_CREAT);
  // On NFS, flock locks every byte of the file, and so would shut out SQLite's own locks, which lie
  // far into it. This lock belongs to the open file as that of flock does, but covers one byte.
  const struct flock first_byte{
      .l_type = static_cast<short>(mode == Mode::shared ? F_RDLCK : F_WRLCK), .l_len = 1};
  if (TEMP_FAILURE_RETRY(fcntl(file.get(), command, &first_byte)) == 0) {
    return FileLock(std::move(file));
  }
  if (errno != EAGAIN) {
    fail("cannot lock {}: {}", path.string(), std::strerror(errno));
  }
  return std::nullopt;
}

std::optional<FileLock> FileLock::try_acquire(const fs::path& path, Mode mode) {
  return open_and_lock(path, mode, F_OFD_SETLK);
}

FileLock FileLock::acquire_blocking(const fs::path& path) {
  return open_and_lock(path, Mode::exclusive, F_OFD_SETLKW).value();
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
