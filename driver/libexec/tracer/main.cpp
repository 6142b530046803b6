// Runs a command, and logs the files that it and its descendants use. It ends as the command does.
//
//     flagcost-tracer LOG OWN_FOLDER BACKUP_FOLDER COMMAND...
//
// It uses ptrace, which sees static programs too. A seccomp filter lets all other calls pass at
// full speed.

#include "base/support/error.hpp"
#include "libexec/tracer/recorder.hpp"

#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstring>

namespace flagcost::tracer {
namespace {

constexpr int first_word_of_command = 4;

// Starts the command, which waits until it is traced.
pid_t start_traced(char** command) {
  std::array<int, 2> go{};
  const pid_t child = pipe(go.data()) == 0 ? fork() : -1;
  if (child < 0) {
    fail("cannot start {}: {}", command[0], std::strerror(errno));
  }
  if (child == 0) {
    close(go[1]);
    if (char byte = 0; read(go[0], &byte, 1) != 1) {
      _exit(1);
    }
    close(go[0]);
    stop_at_file_calls();
    execvp(command[0], command);
    fail("cannot start {}: {}", command[0], std::strerror(errno));
  }
  constexpr long options = PTRACE_O_TRACESECCOMP | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                           PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL;
  if (ptrace(PTRACE_SEIZE, child, 0L, options) != 0 || write(go[1], "", 1) != 1) {
    fail("ptrace is refused: {}", std::strerror(errno));
  }
  return child;
}

void handle_stop(pid_t thread, int status, Recorder& recorder) {
  const int event = status >> 16;
  if (event == PTRACE_EVENT_SECCOMP) {
    for (const FileCall& call :
         pending_calls(thread, recorder.hides_files() ? Rings::refused : Rings::allowed)) {
      recorder.record(thread, call);
      if (recorder.must_hide(thread, call)) {
        refuse_call(thread, ENOENT);
      }
    }
  } else if (event == PTRACE_EVENT_EXEC) {
    recorder.record_start(thread);
  }
  // A thread that a signal has paused stays so, and a signal that is on its way is delivered.
  const bool is_paused = event == PTRACE_EVENT_STOP && WSTOPSIG(status) != SIGTRAP;
  ptrace(is_paused ? PTRACE_LISTEN : PTRACE_CONT, thread, 0L,
         long{event == 0 ? WSTOPSIG(status) : 0});
}

// Returns the command's wait status.
int trace(char** command, Recorder& recorder) {
  const pid_t child = start_traced(command);
  // A signal to the whole process group is meant for the command, which may need files to end well.
  for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2}) {
    std::signal(number, SIG_IGN);
  }
  for (;;) {
    int status = 0;
    const auto thread = static_cast<pid_t>(TEMP_FAILURE_RETRY(waitpid(-1, &status, __WALL)));
    if (thread < 0) {
      fail("cannot wait for {}: {}", command[0], std::strerror(errno));
    }
    if (WIFSTOPPED(status)) {
      handle_stop(thread, status, recorder);
    } else if (thread == child) {
      recorder.record_end();
      return status;
    }
  }
}

} // namespace
} // namespace flagcost::tracer

int main(int argc, char** argv) {
  using namespace flagcost::tracer;
  if (argc <= first_word_of_command) {
    std::fputs("flagcost-tracer is started by flagcost, not by hand\n", stderr);
    return 2;
  }
  try {
    Recorder recorder(argv[1], argv[2], argv[3]);
    const int status = trace(argv + first_word_of_command, recorder);
    if (WIFSIGNALED(status)) {
      const rlimit no_core_file{};
      setrlimit(RLIMIT_CORE, &no_core_file);
      std::signal(WTERMSIG(status), SIG_DFL);
      std::raise(WTERMSIG(status));
    }
    return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "flagcost-tracer: error: %s\n", error.what());
    return 1;
  }
}
