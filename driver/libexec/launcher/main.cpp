// Runs one command, times it, and makes sure that nothing it started outlives it or our parent.
// It is a separate, small program because a child inherits its parent's peak memory.

#include "base/support/held_folder.hpp"
#include "base/support/launcher_protocol.hpp"
#include "libexec/launcher/descendants.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ctime>

namespace flagcost::launcher {
namespace {

constexpr int parent_socket = STDIN_FILENO;
constexpr int watch_interval_ms = 100;

double now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

double seconds(const timeval& time) {
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) * 1e-6;
}

bool output_exceeds(std::int64_t limit) {
  struct stat out{};
  struct stat err{};
  return limit > 0 && fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &err) == 0 &&
         (out.st_size > limit || err.st_size > limit);
}

// Applies the request's CPUs and prctl calls to this process. On failure errno says why.
bool apply_cpus_and_prctl(const LaunchRequest& request) {
  if (CPU_COUNT(&request.cpus) > 0 &&
      sched_setaffinity(0, sizeof request.cpus, &request.cpus) != 0) {
    return false;
  }
  return std::ranges::all_of(request.prctl_calls, [](const PrctlCall& call) {
    const auto [second, third, fourth, fifth] = call.arguments;
    return call.option == 0 || prctl(call.option, second, third, fourth, fifth) == 0;
  });
}

[[noreturn]] void become_command(const LaunchRequest& request, char** command, int error_pipe) {
  setpgid(0, 0);
  // Should the launcher itself be killed, this kills the command, and the kernel then sends SIGHUP
  // and SIGCONT to the orphaned group: no stopped process stays behind.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGPIPE}) {
    std::signal(number, SIG_DFL);
  }
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  if (const char* folder = std::getenv(held_folder::variable)) {
    dup2(open(folder, O_RDONLY | O_CLOEXEC), held_folder::descriptor);
  }
  if (apply_cpus_and_prctl(request)) {
    if (request.start_paused) {
      raise(SIGSTOP);
    }
    execvp(command[0], command);
  }
  const int error = errno;
  _exit(write(error_pipe, &error, sizeof error) > 0 ? 127 : 126);
}

// Leaves the command unreaped, so that its id still names its process group.
bool has_ended(pid_t command) {
  siginfo_t info{};
  return waitid(P_PID, static_cast<id_t>(command), &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
         info.si_pid == command;
}

Ending watch(pid_t command, const LaunchRequest& request, int signals, double start) {
  std::array<pollfd, 2> watched{{{signals, POLLIN, 0}, {parent_socket, POLLIN, 0}}};
  while (!has_ended(command)) {
    if (request.timeout_seconds > 0 && now() - start > request.timeout_seconds) {
      return Ending::timed_out;
    }
    if (output_exceeds(request.output_limit)) {
      return Ending::too_much_output;
    }
    poll(watched.data(), watched.size(), watch_interval_ms);
    signalfd_siginfo received{};
    const bool told_to_end = watched[0].revents != 0 &&
                             read(signals, &received, sizeof received) > 0 &&
                             received.ssi_signo != SIGCHLD;
    if (told_to_end || watched[1].revents != 0) {
      return Ending::cancelled;
    }
  }
  return Ending::exited;
}

int listen_for_signals() {
  struct sigaction on_child{};
  on_child.sa_handler = SIG_DFL;
  on_child.sa_flags = SA_NOCLDSTOP; // pausing and resuming the command must not wake us
  sigaction(SIGCHLD, &on_child, nullptr);
  sigset_t set;
  sigemptyset(&set);
  for (const int number : {SIGCHLD, SIGTERM, SIGINT, SIGHUP}) {
    sigaddset(&set, number);
  }
  sigprocmask(SIG_BLOCK, &set, nullptr);
  return signalfd(-1, &set, SFD_CLOEXEC);
}

Outcome supervise(const LaunchRequest& request, char** arguments) {
  Outcome outcome;
  const int signals = listen_for_signals();
  std::array<int, 2> errors{};
  const bool ready = signals >= 0 && pipe2(errors.data(), O_CLOEXEC | O_NONBLOCK) == 0;
  const double start = now();
  const pid_t command = ready ? fork() : -1;
  if (command == 0) {
    become_command(request, arguments, errors[1]);
  }
  outcome.code = errno;
  if (command > 0) {
    setpgid(command, command);
    siginfo_t info{};
    if (request.start_paused) {
      waitid(P_PID, static_cast<id_t>(command), &info, WSTOPPED | WEXITED | WNOWAIT);
    }
  }
  send(parent_socket, &command, sizeof command, MSG_NOSIGNAL);
  if (command < 0) {
    return outcome;
  }

  outcome.ending = watch(command, request, signals, start);
  outcome.wall_seconds = now() - start;
  kill(-command, SIGKILL);
  kill(command, SIGKILL);
  int status = 0;
  waitpid(command, &status, 0);
  outcome.survivors = end_descendants();

  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  outcome.cpu_seconds = seconds(usage.ru_utime) + seconds(usage.ru_stime);
  outcome.peak_kib = usage.ru_maxrss;
  outcome.sleeps = usage.ru_nvcsw;
  outcome.code = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status);
  if (read(errors[0], &outcome.code, sizeof outcome.code) > 0) {
    outcome.ending = Ending::not_started;
  } else if (outcome.ending == Ending::exited && output_exceeds(request.output_limit)) {
    outcome.ending = Ending::too_much_output;
  } else if (outcome.ending == Ending::exited && WIFSIGNALED(status)) {
    outcome.ending = Ending::signalled;
  }
  return outcome;
}

} // namespace
} // namespace flagcost::launcher

int main(int argc, char** argv) {
  using namespace flagcost::launcher;
  LaunchRequest request;
  if (argc < 2 || recv(parent_socket, &request, sizeof request, MSG_WAITALL) != sizeof request) {
    std::fputs("flagcost-launcher is started by flagcost, not by hand\n", stderr);
    return 2;
  }
  // A session of its own keeps the terminal's Ctrl-C away from the command. The parent decides
  // when the command ends.
  setsid();
  closefrom(STDERR_FILENO + 1);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const Outcome outcome = supervise(request, argv + 1);
  send(parent_socket, &outcome, sizeof outcome, MSG_NOSIGNAL);
  return 0;
}
