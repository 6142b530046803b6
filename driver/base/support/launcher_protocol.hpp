#pragma once

#include <sched.h>

#include <array>
#include <cstdint>

// The messages between a parent and the launcher. They pass over a socket, which the launcher has
// as its standard input. The command itself is the launcher's argument list.
namespace flagcost::launcher {

// The arguments of one call of prctl(2), which changes a setting of the calling process.
struct PrctlCall {
  int option = 0;
  std::array<unsigned long, 4> arguments{};
};

// The parent sends this once. If it then closes the socket or dies, the launcher ends the command
// and its descendants.
struct LaunchRequest {
  double timeout_seconds = 0;    // 0 means no limit
  std::int64_t output_limit = 0; // in bytes of standard output or of error; 0 means no limit
  bool start_paused = false;
  cpu_set_t cpus{};                       // an empty set means any CPU
  std::array<PrctlCall, 8> prctl_calls{}; // unused entries have the option 0
};

enum class Ending : std::uint8_t {
  exited,
  signalled,
  timed_out,
  too_much_output,
  cancelled,
  not_started
};

// The launcher first answers with the command's process group as a pid_t, which is negative if
// there is none. It sends this when no descendant is left.
struct Outcome {
  Ending ending = Ending::not_started;
  std::int32_t code = 0;      // the exit status, signal or errno, depending on `ending`
  std::int32_t survivors = 0; // descendants that outlived the command and were ended
  double wall_seconds = 0;
  double cpu_seconds = 0;
  std::int64_t peak_kib = 0;
  std::int64_t sleeps = 0; // how often its tasks gave up the core of their own accord
};

} // namespace flagcost::launcher
