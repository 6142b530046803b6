// Runs a command, and logs the files that it and its descendants use. With an own folder, it also
// logs how any of them goes wrong. It ends as the command does.
//
//     flagcost-tracer LOG OWN_FOLDER BACKUP_FOLDER HANG_SECONDS COMMAND...
//
// It uses ptrace, which sees static programs too. A seccomp filter lets all other calls pass at
// full speed.

#include "base/support/text.hpp"
#include "libexec/tracer/hang_watch.hpp"
#include "libexec/tracer/incident_watch.hpp"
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

constexpr int first_word_of_command = 5;

// Starts the command, which waits until it is traced.
pid_t start_traced(char** command, Stops stops) {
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
    stop_at_calls(stops);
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

class Tracer {
public:
  Tracer(const fs::path& log, const fs::path& own_folder, const fs::path& backup_folder)
      : _log(log), _own_folder(own_folder.empty() ? "" : fs::canonical(own_folder)),
        _recorder(log, _own_folder, backup_folder) {
    if (!own_folder.empty()) {
      _incidents.emplace(log, _own_folder);
    }
  }

  // Returns the command's wait status.
  int trace(char** command, double hang_seconds) {
    const pid_t child =
        start_traced(command, _incidents ? Stops::also_for_incidents : Stops::at_files);
    // A signal to the whole process group is meant for the command, which may need files to end
    // well.
    for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2}) {
      std::signal(number, SIG_IGN);
    }
    if (hang_seconds > 0) {
      _hangs.emplace(_log, _own_folder, hang_seconds);
    }
    for (;;) {
      if (const pid_t hanging = _hangs ? _hangs->hanging_thread() : 0) {
        ptrace(PTRACE_INTERRUPT, _hanging = hanging, 0L, 0L);
      }
      int status = 0;
      const pid_t thread = waitpid(-1, &status, __WALL);
      if (thread < 0 && errno != EINTR) {
        fail("cannot wait for {}: {}", command[0], std::strerror(errno));
      }
      if (thread > 0 && WIFSTOPPED(status)) {
        handle_stop(thread, status);
      } else if (thread == child) {
        _recorder.record_end();
        return status;
      } else if (thread > 0) {
        forget(thread);
      }
    }
  }

private:
  void forget(pid_t thread) {
    if (_incidents) {
      _incidents->forget(thread);
    }
    if (_hangs) {
      _hangs->forget(thread);
    }
  }

  void record_files(pid_t thread) {
    for (const FileCall& call :
         pending_calls(thread, _recorder.hides_files() ? Rings::refused : Rings::allowed)) {
      _recorder.record(thread, call);
      if (_recorder.must_hide(thread, call)) {
        refuse_call(thread, ENOENT);
      }
    }
  }

  void record_incidents(IncidentWatch& incidents, pid_t thread, int event, int signal) {
    if (thread == _hanging) {
      incidents.see_hang(thread);
      kill(std::exchange(_hanging, 0), SIGKILL);
    } else if (event == PTRACE_EVENT_SECCOMP) {
      incidents.see_call(thread);
    } else if (event == 0) {
      incidents.see_signal(thread, signal);
    }
  }

  void handle_stop(pid_t thread, int status) {
    const int event = status >> 16;
    if (event == PTRACE_EVENT_SECCOMP) {
      record_files(thread);
    } else if (event == PTRACE_EVENT_EXEC) {
      _recorder.record_start(thread);
      forget(thread);
    }
    if (_incidents) {
      record_incidents(*_incidents, thread, event, WSTOPSIG(status));
    }
    if (_hangs) {
      _hangs->see(thread);
    }
    // A thread that a signal has paused stays so, and a signal that is on its way is delivered.
    const bool is_paused = event == PTRACE_EVENT_STOP && WSTOPSIG(status) != SIGTRAP;
    ptrace(is_paused ? PTRACE_LISTEN : PTRACE_CONT, thread, 0L,
           long{event == 0 ? WSTOPSIG(status) : 0});
  }

  fs::path _log;
  fs::path _own_folder;
  Recorder _recorder;
  std::optional<IncidentWatch> _incidents;
  std::optional<HangWatch> _hangs;
  pid_t _hanging = 0; // a thread that has been asked to stop, so that its stack can be read
};

} // namespace
} // namespace flagcost::tracer

int main(int argc, char** argv) {
  using namespace flagcost::tracer;
  if (argc <= first_word_of_command) {
    std::fputs("flagcost-tracer is started by flagcost, not by hand\n", stderr);
    return 2;
  }
  try {
    const int status =
        Tracer(argv[1], argv[2], argv[3]).trace(argv + first_word_of_command, std::atof(argv[4]));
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
