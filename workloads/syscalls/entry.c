// Into the kernel and out again, with next to nothing to do there.
#include "common/hash.h"
#include "common/report.h"
#include "syscalls/rows.h"
#include "syscalls/system.h"

#include <sys/syscall.h>
#include <unistd.h>

uint64_t run_syscall(uint64_t seed, Loop* loop) {
  const long self = getpid();
  uint64_t right = 0;
  while (next_pass(loop)) {
    right += syscall(SYS_getpid) == self; // By number, so that no C library answers from a cache.
  }
  require(right == loop->passes, "getpid gave another process's id");
  return hash_number(seed, right);
}
