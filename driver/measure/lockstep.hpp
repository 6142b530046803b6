#pragma once

#include "support/process.hpp"

namespace flagcost::measure {

struct Member {
  Command command;
  double relative_length = 1;
};

// Starts all commands paused and lets one run at a time, for a few milliseconds, until all have
// ended. Whatever slows the machine for longer than that slows them all alike.
std::vector<Outcome> take_turns(const std::vector<Member>& members);

} // namespace flagcost::measure
