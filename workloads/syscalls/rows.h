// The rows. Each makes `count` operations, and fails the run if the kernel gives a wrong answer.
#pragma once

#include <stdint.h>

typedef struct Timing {
  int64_t nanoseconds; // By the wall clock, without setting up and clearing away.
  uint64_t digest;     // Of the data that went through the kernel.
} Timing;

Timing time_syscall(uint64_t seed, int64_t count);

Timing time_context_switch(uint64_t seed, int64_t count);
Timing time_futex(uint64_t seed, int64_t count);

Timing time_pipe(uint64_t seed, int64_t count);
Timing time_unix_socket(uint64_t seed, int64_t count);
Timing time_tcp(uint64_t seed, int64_t count);

Timing time_messages(uint64_t seed, int64_t count);

Timing time_process(uint64_t seed, int64_t count);
Timing time_thread(uint64_t seed, int64_t count);

Timing time_file(uint64_t seed, int64_t count);
Timing time_sendfile(uint64_t seed, int64_t count);

Timing time_mmap(uint64_t seed, int64_t count);
