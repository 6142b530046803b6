// The rows. Each makes the passes of a loop, and fails the run if the kernel gives a wrong answer.
#pragma once

#include "syscalls/loop.h"

// Each returns a digest of the data that went through the kernel.
uint64_t run_syscall(uint64_t seed, Loop* loop);

// A pass is two switches.
uint64_t run_context_switch(uint64_t seed, Loop* loop);
uint64_t run_futex(uint64_t seed, Loop* loop);

uint64_t run_pipe(uint64_t seed, Loop* loop);
uint64_t run_unix_socket(uint64_t seed, Loop* loop);
uint64_t run_tcp(uint64_t seed, Loop* loop);
uint64_t run_udp(uint64_t seed, Loop* loop);

// A pass is a burst of datagrams. A socket's buffer holds many more, so none is dropped.
enum { BURST = 32 };
uint64_t run_udp_stream(uint64_t seed, Loop* loop);

// A pass is one message from each sender to each receiver.
enum { SENDERS = 10, RECEIVERS = 10 };
uint64_t run_messages(uint64_t seed, Loop* loop);
uint64_t run_thread_messages(uint64_t seed, Loop* loop);

uint64_t run_process(uint64_t seed, Loop* loop);
uint64_t run_thread(uint64_t seed, Loop* loop);

// It starts this program again, with this option and the status that it is to end with.
#define EXIT_OPTION "--exit-with"
uint64_t run_exec(uint64_t seed, Loop* loop);

uint64_t run_file(uint64_t seed, Loop* loop);
uint64_t run_small_file(uint64_t seed, Loop* loop);
uint64_t run_sendfile(uint64_t seed, Loop* loop);

uint64_t run_mmap(uint64_t seed, Loop* loop);

// A pass allocates all the chunks, and then frees them.
enum { CHUNKS = 1024 };
uint64_t run_malloc(uint64_t seed, Loop* loop);
