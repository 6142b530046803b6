#include "syscalls/system.h"

#include "common/report.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

int64_t wall_nanoseconds(void) {
  struct timespec now = {0};
  require_call(clock_gettime(CLOCK_MONOTONIC, &now) == 0, "clock_gettime");
  return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

void require_call(bool succeeded, const char* call) {
  if (!succeeded) {
    fprintf(stderr, "error: %s: %s\n", call, strerror(errno));
    exit(1);
  }
}

void stay_on_this_core(void) {
  const int core = sched_getcpu();
  require_call(core >= 0, "sched_getcpu");
  cpu_set_t cores;
  CPU_ZERO(&cores);
  CPU_SET((size_t)core, &cores);
  require_call(sched_setaffinity(0, sizeof cores, &cores) == 0, "sched_setaffinity");
}

void write_exactly(int descriptor, const void* data, size_t size) {
  for (size_t done = 0; done < size;) {
    const ssize_t written = write(descriptor, (const char*)data + done, size - done);
    require_call(written > 0, "write");
    done += (size_t)written;
  }
}

void read_exactly(int descriptor, void* data, size_t size) {
  for (size_t done = 0; done < size;) {
    const ssize_t got = read(descriptor, (char*)data + done, size - done);
    require_call(got >= 0, "read");
    require(got > 0, "a peer failed");
    done += (size_t)got;
  }
}

static void on_peer_ended(int number, siginfo_t* peer, void* context) {
  (void)number, (void)context;
  static const char failure[] = "self-check failed: a peer failed\n";
  if (peer->si_code != CLD_EXITED || peer->si_status != 0) {
    (void)!write(STDERR_FILENO, failure, sizeof failure - 1);
    _exit(1);
  }
}

pid_t fork_peer(void) {
  const struct sigaction action = {.sa_sigaction = on_peer_ended,
                                   .sa_flags = SA_SIGINFO | SA_RESTART | SA_NOCLDSTOP};
  require_call(sigaction(SIGCHLD, &action, NULL) == 0, "sigaction");
  const pid_t parent = getpid();
  const pid_t peer = fork();
  require_call(peer >= 0, "fork");
  if (peer == 0 && (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)) {
    _exit(1);
  }
  return peer;
}

void await_peer(pid_t peer) {
  int status = 0;
  require_call(waitpid(peer, &status, 0) == peer, "waitpid");
  require(status == 0, "a peer failed");
}
