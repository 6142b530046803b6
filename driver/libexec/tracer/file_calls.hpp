#pragma once

#include "base/support/trace_log.hpp"

#include <sys/types.h>

// The system calls that name files, and what each of them does to its files.
namespace flagcost::tracer {

// Incidents show in two more calls: a write to standard error, and the unmapping of memory.
enum class Stops : std::uint8_t { at_files, also_for_incidents };

// From now on, this process and its descendants stop for their tracer at each such call.
void stop_at_calls(Stops stops);

// One file that a call names.
struct FileCall {
  std::vector<Access> accesses;
  fs::path path;              // absolute, or empty if the call will fail for a bad argument
  bool follows_link = true;   // whether the call goes on to a link's target
  bool takes_content = false; // it maps or runs the file, or gives it another name
};

// Single requests to io_uring cannot be refused, so a command from which files are hidden gets no
// ring.
enum class Rings : std::uint8_t { allowed, refused };

// Reads the call at which a thread has stopped. Throws Error if its memory may not be read.
std::vector<FileCall> pending_calls(pid_t thread, Rings rings);

// Has that call fail with this error, without being made.
void refuse_call(pid_t thread, int error);

// Returns the target of a link in /proc/THREAD, such as "exe", or nothing if that has gone.
fs::path target_of(pid_t thread, const std::string& link);

} // namespace flagcost::tracer
