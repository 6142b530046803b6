#pragma once

#include <thread>
#include <vector>

namespace flagcost::run {

// Counts, every few milliseconds while this object lives, how many threads of the commands that
// flagcost has started are running or waiting for a core.
class ThreadWatch {
public:
  ThreadWatch();

  // Stops counting, and returns how many threads were ready at once in at least a quarter of the
  // counts that found any. That is 0 if the commands ended too soon to tell.
  unsigned busy_threads();

private:
  std::vector<unsigned> _counts;
  std::jthread _counter;
};

} // namespace flagcost::run
