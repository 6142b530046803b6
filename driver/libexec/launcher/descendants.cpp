#include "libexec/launcher/descendants.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace flagcost::launcher {
namespace {

pid_t parent_of(pid_t pid) {
  std::array<char, 512> text{};
  std::snprintf(text.data(), text.size(), "/proc/%d/stat", pid);
  const int fd = open(text.data(), O_RDONLY | O_CLOEXEC);
  if (fd < 0) {
    return 0;
  }
  text.fill(0);
  const ssize_t size = read(fd, text.data(), text.size() - 1);
  close(fd);
  // "pid (name) S ppid": the name may itself hold parentheses.
  const char* name_end = std::strrchr(text.data(), ')');
  if (size <= 0 || !name_end || std::strlen(name_end) < 5) {
    return 0;
  }
  return static_cast<pid_t>(std::strtol(name_end + 4, nullptr, 10));
}

// Only direct children are signalled: their ids cannot be reused until this process reaps them.
int kill_children() {
  DIR* proc = opendir("/proc");
  if (!proc) {
    return 0;
  }
  int killed = 0;
  while (const dirent* entry = readdir(proc)) {
    const auto pid = static_cast<pid_t>(std::strtol(entry->d_name, nullptr, 10));
    if (pid > 0 && parent_of(pid) == getpid() && kill(pid, SIGKILL) == 0) {
      ++killed;
    }
  }
  closedir(proc);
  return killed;
}

} // namespace

int end_descendants() {
  int ended = 0;
  for (;;) {
    int status = 0;
    pid_t reaped = waitpid(-1, &status, WNOHANG);
    if (reaped == 0) {
      // Killing a child hands its own children to us, so this goes down a generation at a time.
      if (kill_children() == 0) {
        return ended;
      }
      reaped = waitpid(-1, &status, 0);
    }
    if (reaped < 0) {
      return ended;
    }
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL) {
      ++ended;
    }
  }
}

} // namespace flagcost::launcher
