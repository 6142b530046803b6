#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <functional>
#include <future>
#include <thread>
#include <vector>

// Every thread of the program is started here.
namespace flagcost {

// Calls work(0) to work(count - 1) on up to `threads` threads, of which the caller's is one. After
// an exception no further call starts, and the exception is rethrown when the running ones have
// ended. Each thread calls `make_work` once for a `work` of its own, which can therefore keep
// something costly, such as a cache, from one index to the next.
template <typename MakeWork>
void parallel_for_with_state(std::size_t count, unsigned threads, const MakeWork& make_work) {
  std::atomic<std::size_t> next = 0;
  const auto drain = [&] {
    try {
      auto work = make_work();
      for (std::size_t index = next++; index < count; index = next++) {
        work(index);
      }
    } catch (...) {
      next = count;
      throw;
    }
  };
  std::vector<std::future<void>> others; // their destructors wait for the threads
  while (others.size() + 1 < std::min<std::size_t>(count, threads)) {
    others.push_back(std::async(std::launch::async, drain));
  }
  drain();
  for (auto& other : others) {
    other.get();
  }
}

// The same, with one `work` for all threads.
template <typename Work>
void parallel_for(std::size_t count, unsigned threads, const Work& work) {
  parallel_for_with_state(count, threads, [&] { return std::cref(work); });
}

// Calls `work` after every `interval` on a thread of its own, until the result is destroyed.
template <typename Work>
std::jthread repeat_in_background(std::chrono::milliseconds interval, Work work) {
  return std::jthread([interval, work](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      std::this_thread::sleep_for(interval);
      work();
    }
  });
}

} // namespace flagcost
