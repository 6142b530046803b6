#pragma once

#include "base/support/clock_protocol.hpp"
#include "base/support/process.hpp"

namespace flagcost::measure {

// The wall clock of one command, which stands still while the command is paused.
class PausedClock {
public:
  // Changes the command's environment so that its programs read this clock.
  explicit PausedClock(Command& command);
  PausedClock(const PausedClock&) = delete;
  PausedClock& operator=(const PausedClock&) = delete;
  ~PausedClock();

  void add_pause(double seconds) {
    _page->paused_nanoseconds += static_cast<std::int64_t>(seconds * 1e9);
  }
  // Call it before the command starts.
  void speed_up_cpu_clocks(int factor) { _page->cpu_speed = factor; }
  bool is_unsound() const { return _page->is_unsound; }

private:
  TemporaryFolder _folder;
  paused_clock::Page* _page;
};

} // namespace flagcost::measure
