#pragma once

#include <atomic>
#include <cstdint>

// What flagcost shares with the clock library that it preloads into a run. It lies in a file that
// both map.
namespace flagcost::paused_clock {

constexpr const char* file_variable = "FLAGCOST_CLOCK";

struct Page {
  std::atomic<std::int64_t> paused_nanoseconds; // the library takes these off every wall clock
  std::atomic<int> group; // the process group of the first process, which pauses reach
  // A clock was read where pauses do not do: in a process with threads, or in another group.
  std::atomic<bool> is_unsound;
  int cpu_speed; // if above 1, the clocks of CPU time run this many times too fast
};

} // namespace flagcost::paused_clock
