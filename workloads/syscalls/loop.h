// The loop of one row. It also times itself, for a run without flagcost.
#pragma once

#include "syscalls/system.h"

#include <flagcost.h>

typedef struct Loop {
  const char* name;
  uint64_t wanted_passes; // Without flagcost.
  uint64_t passes;
  int64_t nanoseconds; // By the wall clock, once the loop has ended.
} Loop;

static inline bool next_pass(Loop* loop) {
  const bool goes_on = flagcost_slice_or(loop->name, loop->wanted_passes);
  if (loop->passes == 0 || !goes_on) {
    loop->nanoseconds = wall_nanoseconds() - loop->nanoseconds;
  }
  loop->passes += goes_on;
  return goes_on;
}
