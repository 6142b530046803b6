#pragma once

#include "base/support/files.hpp"
#include "base/support/launcher_protocol.hpp"
#include "base/support/text.hpp"

#include <chrono>
#include <map>

namespace flagcost {

using Ending = launcher::Ending;
using Outcome = launcher::Outcome;
using PrctlCall = launcher::PrctlCall;

// Changes to the inherited environment. An entry without a value removes the variable.
using Environment = std::map<std::string, std::optional<std::string>>;

// A program to run, and how. Every command runs under the C locale, with no standard input.
struct Command {
  Strings arguments;
  fs::path folder; // empty means the current folder
  Environment environment;
  fs::path stdout_file = "/dev/null"; // both files are appended to
  fs::path stderr_file = "/dev/null";
  double timeout_seconds = 0;    // 0 means no limit
  std::int64_t output_limit = 0; // in bytes per stream; 0 means no limit
  std::vector<int> cpus;         // empty means any CPU
  bool start_paused = false;
  std::vector<PrctlCall> prctl_calls; // made in the new process, before the program starts
};

// The arguments that make the shell run a script and stop at its first failing command. The shell
// is named by its path, so that it does not depend on PATH.
inline Strings shell_script(const std::string& script) {
  return {"/bin/sh", "-ec", script, "sh"};
}

// A running command and all that it starts. None of them outlives this object or this program,
// even if the program is killed: the launcher in between sees to that.
class Process {
public:
  explicit Process(const Command& command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  // Returns the outcome if the command ends within this time. It returns early, with nothing, if
  // there is something to read from `other`. Throws Interrupted.
  std::optional<Outcome> wait_for(std::chrono::microseconds time,
                                  const Descriptor& other = Descriptor());
  Outcome wait();

  // Sends SIGTERM, and then SIGKILL if the command has not ended within `patience`.
  Outcome stop(std::chrono::microseconds patience);

  void pause() const;
  void resume() const;

private:
  void signal_group(int number) const;

  Descriptor _socket;
  pid_t _launcher = 0;
  pid_t _group = 0;
  std::optional<Outcome> _outcome;
};

bool succeeded(const Outcome& outcome);
// Says how a command ended, such as "exited with status 2" or "was killed by SIGSEGV".
std::string describe(const Outcome& outcome);

struct Captured {
  Outcome outcome;
  std::string out;
  std::string err;

  bool ok() const { return succeeded(outcome); }
};

// Runs a command to its end and returns what it printed.
Captured capture(Command command);

// Picks the line or two of a failed program's output that most likely say why it failed, and cuts
// them to a length that fits in a message.
std::string error_excerpt(std::string_view output);

} // namespace flagcost
