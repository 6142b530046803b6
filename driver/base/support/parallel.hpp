#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <functional>
#include <future>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

// Every thread of the program is started here.
namespace flagcost {

// Asking the system reads a file each time.
inline unsigned core_count() {
  static const unsigned count = std::max(std::thread::hardware_concurrency(), 1U);
  return count;
}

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

// Calls make(0) to make(count - 1) in the same way, and passes the results to `take` in that order,
// one at a time. Only a few results ever wait for their turn, so memory does not grow with `count`.
template <typename Make, typename Take>
void parallel_in_order(std::size_t count, unsigned threads, const Make& make, const Take& take,
                       std::size_t waiting_per_thread = 4) {
  const std::size_t most_waiting = waiting_per_thread * threads;
  std::mutex mutex;
  std::condition_variable moved_on;
  std::map<std::size_t, decltype(make(count))> waiting;
  std::size_t next = 0;
  parallel_for(count, threads, [&](std::size_t index) {
    try {
      auto result = make(index);
      std::unique_lock lock(mutex);
      waiting.emplace(index, std::move(result));
      while (next < count && waiting.contains(next)) {
        take(std::move(waiting.extract(next).mapped()));
        ++next;
      }
      moved_on.notify_all();
      moved_on.wait(lock, [&] { return index < next + most_waiting; });
    } catch (...) {
      const std::lock_guard lock(mutex);
      next = count; // no thread may wait for the result that will not come
      moved_on.notify_all();
      throw;
    }
  });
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
