#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <future>
#include <vector>

namespace flagcost {

// Calls work(0) to work(count - 1) on up to `jobs` threads. After an exception no further call
// starts, and the exception is rethrown when the running ones have ended.
template <typename Work>
void parallel_for(std::size_t count, unsigned jobs, const Work& work) {
  std::atomic<std::size_t> next = 0;
  const auto drain = [&] {
    try {
      for (std::size_t index = next++; index < count; index = next++) {
        work(index);
      }
    } catch (...) {
      next = count;
      throw;
    }
  };
  std::vector<std::future<void>> workers(std::min<std::size_t>(count, jobs));
  for (auto& worker : workers) {
    worker = std::async(std::launch::async, drain);
  }
  for (auto& worker : workers) {
    worker.get();
  }
}

} // namespace flagcost
