#pragma once

#include <exception>

namespace flagcost {

// Unwinds the program after Ctrl-C, so that destructors end children and remove scratch folders.
class Interrupted : public std::exception {
public:
  const char* what() const noexcept override { return "interrupted"; }
};

// From now on SIGINT, SIGTERM and SIGHUP are noted instead of ending the program.
void catch_interrupts();

void throw_if_interrupted();

// Returns the signal and forgets it, so that commands can be run to tidy up.
int take_interrupt();

} // namespace flagcost
