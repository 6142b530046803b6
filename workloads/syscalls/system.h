// What the rows share: the clock, calls that must succeed, and other processes.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

// No CPU clock would do: a row's work is spread over several processes and the kernel's threads.
int64_t wall_nanoseconds(void);

// Unless the call succeeded, prints its name and errno's text, and exits with status 1.
void require_call(bool succeeded, const char* call);

// Between cores, a round trip would measure how fast an idle one wakes, and would switch nothing.
void stay_on_this_core(void);

void write_exactly(int descriptor, const void* data, size_t size);
void read_exactly(int descriptor, void* data, size_t size);

// As fork, but the child dies with its parent, and if it fails the parent does not wait for ever.
pid_t fork_peer(void);
void await_peer(pid_t peer);
