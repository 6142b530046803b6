#include "common/cpu_clock.h"

#include "common/report.h"

#include <time.h>

int64_t cpu_nanoseconds(void) {
  struct timespec now = {0};
  require(clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now) == 0, "the CPU clock cannot be read");
  return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}
