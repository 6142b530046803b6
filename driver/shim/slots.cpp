#include "shim/slots.hpp"

#include "support/error.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>
#include <cstring>
#include <thread>

namespace flagcost::shim {

Descriptor wait_for_lock(const fs::path& path) {
  std::error_code ignored;
  fs::create_directories(path.parent_path(), ignored); // opening reports what matters
  Descriptor file = open_file(path, O_RDWR | O_CREAT);
  while (flock(file.get(), LOCK_EX) != 0) {
    if (errno != EINTR) {
      fail("cannot lock {}: {}", path.string(), std::strerror(errno));
    }
  }
  return file;
}

std::optional<FileLock> take_slot(const Configuration& configuration) {
  if (configuration.slots_folder.empty()) {
    return std::nullopt;
  }
  // One cannot sleep on several locks at once. So the head of the queue polls, and the rest sleep.
  const Descriptor head = wait_for_lock(configuration.slots_folder / "queue");
  for (;;) {
    for (unsigned slot = 0; slot < configuration.jobs; ++slot) {
      if (auto lock = FileLock::try_acquire(configuration.slots_folder / std::to_string(slot),
                                            FileLock::Mode::exclusive)) {
        return lock;
      }
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(8));
  }
}

} // namespace flagcost::shim
