#include "libexec/launcher/descendants.hpp"

#include <dirent.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdlib>

namespace flagcost::launcher {
namespace {

// Waiting fails for any process but a child. This call neither blocks nor reaps.
bool is_child(pid_t pid) {
  siginfo_t info{};
  return waitid(P_PID, static_cast<id_t>(pid), &info, WEXITED | WNOHANG | WNOWAIT) == 0;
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
    if (pid > 0 && is_child(pid) && kill(pid, SIGKILL) == 0) {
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
