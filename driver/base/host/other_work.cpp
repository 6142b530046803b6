#include "base/host/host.hpp"
#include "base/support/progress.hpp"

#include <sched.h>

namespace flagcost {
namespace {

// The time that this thread has spent ready to run, while others had its core. What a hypervisor
// steals does not count.
double seconds_in_queue() {
  const Strings fields = split(try_read_file("/proc/thread-self/schedstat").value_or(""), ' ');
  return fields.size() > 1 ? parse_number(fields[1]).value_or(0) * 1e-9 : 0;
}

bool has_to_share_core() {
  constexpr double seconds = 0.01;
  const double before = seconds_in_queue();
  for (const Stopwatch clock; clock.seconds() < seconds;) {
  }
  return seconds_in_queue() - before > seconds / 5;
}

} // namespace

bool has_other_work(int cpu) {
  cpu_set_t former{};
  sched_getaffinity(0, sizeof former, &former);
  cpu_set_t one{};
  CPU_SET(static_cast<std::size_t>(cpu), &one);
  sched_setaffinity(0, sizeof one, &one);
  // A daemon that wakes for a moment is in one or two tries. And one try can miss a busy process,
  // as when a hypervisor takes the core from both.
  int shared = 0;
  for (int tries = 0; shared < 3 && tries - shared < 2; ++tries) {
    shared += has_to_share_core() ? 1 : 0;
  }
  sched_setaffinity(0, sizeof former, &former);
  return shared == 3;
}

} // namespace flagcost
