#pragma once

#include <sched.h>

#include <cstdint>

// What passes between a parent and the launcher, over the socket that the launcher has as its
// standard input. The command itself is the launcher's argument list.
namespace flagcost::launcher {

// Parent to launcher, once. Closing the socket, or dying, ends the command and its descendants.
struct Request {
  double timeout_seconds = 0;    // 0: none
  std::int64_t output_limit = 0; // bytes of standard output or error; 0: none
  bool pin = false;
  bool start_paused = false;
  unsigned speculation_off = 0; // bit N is the control N of PR_SET_SPECULATION_CTRL
  cpu_set_t cpus{};
};

// Launcher to parent, first: the command's process group.
struct Started {
  std::int32_t group = 0;
};

enum class Ending : std::uint8_t {
  exited,
  signalled,
  timed_out,
  too_much_output,
  cancelled,
  not_started
};

// Launcher to parent, last, when no descendant is left.
struct Outcome {
  Ending ending = Ending::not_started;
  std::int32_t code = 0;      // exit status, signal or errno, by ending
  std::int32_t survivors = 0; // descendants that outlived the command and were ended
  double wall_seconds = 0;
  double cpu_seconds = 0;
  std::int64_t peak_kib = 0;
};

} // namespace flagcost::launcher
