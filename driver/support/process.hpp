#pragma once

#include "support/files.hpp"
#include "support/launcher_protocol.hpp"
#include "support/text.hpp"

#include <chrono>
#include <map>

namespace flagcost {

using Ending = launcher::Ending;
using Outcome = launcher::Outcome;

// Changes to the inherited environment; no value removes the variable.
using Environment = std::map<std::string, std::optional<std::string>>;

// Every command runs under the C locale, with no standard input.
struct Command {
  Strings arguments;
  fs::path folder; // empty: the current one
  Environment environment;
  fs::path stdout_file = "/dev/null"; // appended to
  fs::path stderr_file = "/dev/null";
  double timeout_seconds = 0;    // 0: none
  std::int64_t output_limit = 0; // bytes per stream; 0: none
  std::vector<int> cpus;         // empty: any
  bool start_paused = false;
  unsigned speculation_off = 0; // see speculation.hpp
};

// The arguments that run a script until its first failure, whatever is on PATH.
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

  // The outcome, if the command ends within this time. Throws Interrupted.
  std::optional<Outcome> wait_for(std::chrono::microseconds time);
  Outcome wait();

  // Asks the command to end, and kills it if it has not after this time.
  Outcome stop(std::chrono::microseconds patience);

  void pause() const;
  void resume() const;

private:
  void signal_group(int number) const;

  Descriptor _socket;
  int _launcher = 0;
  int _group = 0;
  std::optional<Outcome> _outcome;
};

bool succeeded(const Outcome& outcome);
// Such as "exited with status 2" or "was killed by SIGSEGV".
std::string describe(const Outcome& outcome);

struct Captured {
  Outcome outcome;
  std::string out;
  std::string err;

  bool ok() const { return succeeded(outcome); }
};

// Runs a command to its end and returns what it printed.
Captured capture(Command command);

} // namespace flagcost
