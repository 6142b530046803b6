#pragma once

#include <exception>

namespace flagcost {

// Unwinds the program after Ctrl-C, so that destructors end children and remove scratch folders.
class Interrupted : public std::exception {
public:
  const char* what() const noexcept override { return "interrupted"; }
};

// Unwinds the program in the same way when a TimeLimit has passed.
class OutOfTime : public Interrupted {};

// While this object exists, throw_if_interrupted throws OutOfTime once this many seconds are over.
// There can be only one at a time.
class TimeLimit {
public:
  explicit TimeLimit(double seconds);
  TimeLimit(const TimeLimit&) = delete;
  TimeLimit& operator=(const TimeLimit&) = delete;
  ~TimeLimit();
};

// After this call SIGINT, SIGTERM and SIGHUP do not end the program. They make the next call of
// throw_if_interrupted throw.
void catch_interrupts();

void throw_if_interrupted();

// Returns the number of the signal that arrived, or 0, and clears it. Commands can then be started
// again, to tidy up.
int take_interrupt();

} // namespace flagcost
