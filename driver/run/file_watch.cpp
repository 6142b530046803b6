#include "run/file_watch.hpp"

#include <sys/inotify.h>
#include <unistd.h>

#include <set>

namespace flagcost::run {

OpenWatch::OpenWatch(const std::vector<fs::path>& files)
    : _events(inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {
  for (const auto& file : files) {
    const int watch = inotify_add_watch(_events.get(), file.c_str(), IN_OPEN | IN_ONESHOT);
    if (watch < 0) {
      _opened.push_back(file);
    } else {
      _unopened.emplace(watch, file);
    }
  }
}

std::vector<fs::path> OpenWatch::opened() {
  // Events on a file, unlike those on a folder, carry no name and so have one size.
  inotify_event event{};
  while (read(_events.get(), &event, sizeof event) > 0) {
    while ((event.mask & IN_OPEN) != 0 && _unopened.contains(event.wd)) {
      _opened.push_back(_unopened.extract(event.wd).mapped());
    }
  }
  std::ranges::sort(_opened);
  return _opened;
}

Environment LoaderTrace::environment() const {
  return {{"LD_DEBUG", "libs"}, {"LD_DEBUG_OUTPUT", (_folder / "trace").string()}};
}

std::vector<fs::path> LoaderTrace::loaded() const {
  std::set<fs::path> found;
  for (const auto& file : files_below(_folder.path())) { // one for each process
    for (const auto& line : lines(read_file(file))) {
      if (contains(line, "calling init: /") || contains(line, "initialize program: /")) {
        std::error_code gone;
        found.insert(fs::canonical(line.substr(line.find('/')), gone));
      }
    }
  }
  found.erase("");
  return {found.begin(), found.end()};
}

} // namespace flagcost::run
