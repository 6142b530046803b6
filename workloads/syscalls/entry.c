// Into the kernel and out again, with next to nothing to do there.
#include "common/hash.h"
#include "common/report.h"
#include "syscalls/rows.h"
#include "syscalls/system.h"

#include <sys/syscall.h>
#include <unistd.h>

Timing time_syscall(uint64_t seed, int64_t count) {
  const long self = getpid();
  int64_t right = 0;
  const int64_t start = wall_nanoseconds();
  for (int64_t i = 0; i < count; ++i) {
    right += syscall(SYS_getpid) == self; // By number, so that no C library answers from a cache.
  }
  const int64_t elapsed = wall_nanoseconds() - start;
  require(right == count, "getpid gave another process's id");
  return (Timing){elapsed, hash_number(seed, (uint64_t)right)};
}
