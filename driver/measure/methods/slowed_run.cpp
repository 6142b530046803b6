#include "measure/methods/slowed_run.hpp"

#include "base/support/progress.hpp"
#include "measure/methods/paused_clock.hpp"

#include <unistd.h>

#include <csignal>
#include <random>
#include <thread>

namespace flagcost::measure {
namespace {

// The processes below flagcost's own children, which are the launchers.
class StartedProcesses {
public:
  StartedProcesses() { look_again(); } // the first look takes longest

  void pause() {
    signal_known(SIGSTOP);
    look_again();
    signal_known(SIGSTOP);
  }
  void resume() const { signal_known(SIGCONT); }

private:
  // Returns 0 if the process has gone.
  static pid_t parent_of(pid_t process) {
    const std::string status = try_read_file(fmt::format("/proc/{}/stat", process)).value_or("");
    const Strings fields = split(status.substr(status.rfind(')') + 1), ' ');
    return fields.size() > 2 ? std::stoi(fields[2]) : 0;
  }

  // Only a process that is new to it is asked for its parent.
  void look_again() {
    std::map<pid_t, pid_t> parents;
    for (const fs::path& entry : fs::directory_iterator("/proc")) {
      if (const auto number = parse_number(entry.filename().native())) {
        const auto process = static_cast<pid_t>(*number);
        const auto known = _parents.find(process);
        const bool is_current =
            known != _parents.end() && (known->second == 0 || parents.contains(known->second));
        parents[process] = is_current ? known->second : parent_of(process);
      }
    }
    _parents = parents;
  }

  void signal_known(int number) const {
    const pid_t self = getpid();
    for (const auto& [process, parent] : _parents) {
      pid_t above = parent;
      for (auto left = _parents.size(); left > 0 && above != self && _parents.contains(above);
           --left) {
        above = _parents.at(above);
      }
      if (above == self && parent != self) {
        kill(process, number);
      }
    }
  }

  std::map<pid_t, pid_t> _parents; // of all the machine's processes
};

Outcome run_with_pauses(const Command& command, int factor) {
  // The turns vary, so that they cannot keep step with a program's own sleeps.
  std::minstd_rand random; // NOLINT(cert-msc32-c,cert-msc51-cpp): any sequence will do
  std::uniform_int_distribution turn_microseconds(1000, 3000);
  StartedProcesses started;
  Process process(command);
  double owed_seconds = 0;
  for (;;) {
    const Stopwatch turn;
    if (const auto outcome =
            process.wait_for(std::chrono::microseconds(turn_microseconds(random)))) {
      return *outcome;
    }
    owed_seconds += turn.seconds() * (factor - 1);
    const Stopwatch pause;
    started.pause();
    std::this_thread::sleep_for(std::chrono::duration<double>(owed_seconds - pause.seconds()));
    owed_seconds -= pause.seconds();
    started.resume();
  }
}

} // namespace

run::Timer slowing_timer(const Slowing& slowing) {
  return [slowing](const std::vector<run::ReadyRun>& runs) {
    return transformed(runs, [&](const run::ReadyRun& run) {
      Command command = run.command;
      command.timeout_seconds *= slowing.factor;
      std::optional<PausedClock> clock;
      if (slowing.by_cpu_clocks) {
        clock.emplace(command).speed_up_cpu_clocks(slowing.factor);
      }
      const Outcome outcome =
          slowing.by_pauses ? run_with_pauses(command, slowing.factor) : Process(command).wait();
      return run::TimedOutcome{outcome, outcome.wall_seconds};
    });
  };
}

} // namespace flagcost::measure
