#pragma once

#include <exception>

namespace flagcost {

// Unwinds the program after Ctrl-C, so that destructors end children and remove scratch folders.
class Interrupted : public std::exception {
public:
  const char* what() const noexcept override { return "interrupted"; }
};

// After this call SIGINT, SIGTERM and SIGHUP do not end the program. They make the next call of
// throw_if_interrupted throw.
void catch_interrupts();

void throw_if_interrupted();

// Returns the number of the signal that arrived, or 0, and clears it. Commands can then be started
// again, to tidy up.
int take_interrupt();

} // namespace flagcost
