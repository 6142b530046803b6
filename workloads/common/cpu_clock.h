#pragma once

#include <stdint.h>

// The CPU time of this thread, which stands still while the process is paused. Reading it takes a
// system call, so read it only around whole sections.
int64_t cpu_nanoseconds(void);
