#include "measure/run/thread_watch.hpp"

#include "base/support/files.hpp"
#include "base/support/parallel.hpp"
#include "base/support/text.hpp"

namespace flagcost::run {
namespace {

// Counts the ready threads of a process's descendants. Any of them may end meanwhile.
unsigned ready_threads_below(const fs::path& process, bool counts_own) {
  unsigned count = 0;
  std::error_code gone;
  for (fs::directory_iterator task(process / "task", gone), end; !gone && task != end;
       task.increment(gone)) {
    const std::string status = try_read_file(task->path() / "stat").value_or("");
    // The state follows the program's name, which is in brackets and may hold anything.
    count += counts_own && status.substr(status.rfind(')') + 1).starts_with(" R") ? 1 : 0;
    const std::string children = try_read_file(task->path() / "children").value_or("");
    for (const auto& child : without(split(children, ' '), {""})) {
      count += ready_threads_below("/proc/" + child, true);
    }
  }
  return count;
}

} // namespace

ThreadWatch::ThreadWatch()
    : _counter(repeat_in_background(std::chrono::milliseconds(4), [this] {
        if (const unsigned count = ready_threads_below("/proc/self", false); count > 0) {
          _counts.push_back(count);
        }
      })) {}

unsigned ThreadWatch::busy_threads() {
  constexpr std::size_t fewest_counts = 8;
  _counter = {};
  std::ranges::sort(_counts, std::greater());
  return _counts.size() < fewest_counts ? 0 : _counts[_counts.size() / 4];
}

} // namespace flagcost::run
