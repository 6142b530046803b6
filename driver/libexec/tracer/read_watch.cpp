#include "libexec/tracer/read_watch.hpp"

#include <sys/inotify.h>
#include <unistd.h>

namespace flagcost::tracer {

ReadWatch::ReadWatch() : _events(inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {}

void ReadWatch::add(const fs::path& file) {
  // All of a user's programs share a limit on watches, which can be as low as 8192.
  constexpr std::size_t most_watches = 2000;
  if (_watches.size() < most_watches && !_watches.contains(file)) {
    _watches[file] = inotify_add_watch(_events.get(), file.c_str(), IN_ACCESS | IN_ONESHOT);
  }
}

std::vector<fs::path> ReadWatch::unread_files() {
  std::set<int> fired{-1}; // -1 stands for a file that could not be watched
  // The events of a file carry no name, and so have a fixed size.
  for (inotify_event event{}; read(_events.get(), &event, sizeof event) == sizeof event;) {
    if ((event.mask & IN_Q_OVERFLOW) != 0) {
      return {};
    }
    if ((event.mask & IN_ACCESS) != 0) {
      fired.insert(event.wd);
    }
  }
  std::vector<fs::path> unread;
  for (const auto& [file, watch] : _watches) {
    if (!fired.contains(watch) && !_read.contains(file)) {
      unread.push_back(file);
    }
  }
  return unread;
}

} // namespace flagcost::tracer
