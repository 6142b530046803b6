#pragma once

#include "base/support/files.hpp"

#include <sys/types.h>

#include <chrono>
#include <map>

namespace flagcost::tracer {

// Finds a process that has code from the own folder and does not end. Ending that one alone lets a
// test runner name the test, and go on to the others.
class HangWatch {
public:
  // It has a timer interrupt the tracer's waiting, twice a second.
  HangWatch(const fs::path& log, fs::path own_folder, double limit_seconds);

  void see(pid_t thread) { _started.try_emplace(thread, Clock::now()); }
  void forget(pid_t thread) { _started.erase(thread); }

  // Is called often. Returns a thread of the process that is to be ended now, or 0.
  pid_t hanging_thread();

private:
  using Clock = std::chrono::steady_clock;

  bool is_own_process(pid_t thread) const;
  pid_t busiest_thread_of(pid_t process) const;

  fs::path _longest_life_file;
  fs::path _own_folder;
  std::chrono::duration<double> _limit;
  std::chrono::duration<double> _longest_life{};
  std::map<pid_t, Clock::time_point> _started;
  Clock::time_point _last_look = Clock::now();
};

} // namespace flagcost::tracer
