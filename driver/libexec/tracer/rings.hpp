#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

// With io_uring, a program queues its requests in shared memory, and one system call starts them
// all. The kernel lists the waiting ones in /proc.
namespace flagcost::tracer {

// A request that names a file, as the system call that does the same.
struct QueuedCall {
  std::string_view name;
  std::array<std::uint64_t, 6> arguments{};
};

// Whether the requests of a ring with these flags of io_uring_setup can be seen. Others are
// refused as a kernel without io_uring refuses them, and programs then make plain calls.
bool can_watch_ring(std::uint32_t flags);

// Throws Error if the kernel lists them in an unknown way.
std::vector<QueuedCall> queued_calls(pid_t thread, int ring);

} // namespace flagcost::tracer
