#pragma once

#include "base/support/incident.hpp"

#include <sys/types.h>

#include <memory>

struct Dwfl;

namespace flagcost::tracer {

// These read as many of the bytes at this address as the thread has memory for, and return their
// number or themselves. They throw Error if its memory may not be read.
std::size_t read_into(void* buffer, pid_t thread, std::uint64_t address, std::size_t size);
std::string read_bytes(pid_t thread, std::uint64_t address, std::size_t size);

// Returns a number from /proc/THREAD/status, such as "PPid", or 0 if the thread has gone.
pid_t status_of(pid_t thread, std::string_view field);

// Looks into the process of a thread that has stopped for its tracer, with the help of elfutils.
class StoppedProcess {
public:
  explicit StoppedProcess(pid_t thread);

  // The thread's calls, the innermost first.
  std::vector<StackAddress> stack() const;

  // Returns a symbol that the library needs and that no file of the process exports, if any.
  std::string unbound_symbol_of(const fs::path& library) const;

  // What the C library holds in its buffer for standard output.
  std::string unflushed_output() const;

private:
  pid_t _thread;
  std::unique_ptr<Dwfl, void (*)(Dwfl*)> _files;
};

} // namespace flagcost::tracer
