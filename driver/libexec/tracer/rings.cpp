#include "libexec/tracer/rings.hpp"

#include "base/support/error.hpp"
#include "base/support/files.hpp"
#include "base/support/text.hpp"

#include <linux/io_uring.h>
#include <sys/utsname.h>

#include <cstring>

namespace flagcost::tracer {
namespace {

// Reads a line such as "0: opcode:OPENAT, fd:-100, flags:0, off:0, addr:0x55aa0, rw_flags:0x41".
std::optional<QueuedCall> call_in(const std::string& line) {
  const auto field = [&](const char* name) -> std::uint64_t {
    const std::string label = fmt::format(" {}:", name);
    if (!contains(line, label)) {
      fail("the kernel shows a request of io_uring without its '{}'", name);
    }
    return std::strtoull(&line[line.find(label) + label.size()], nullptr, 0);
  };
  const auto is = [&](const char* opcode) {
    return contains(line, fmt::format("opcode:{},", opcode));
  };
  const std::uint64_t folder = field("fd");
  const std::uint64_t path = field("addr");
  const std::uint64_t second = field("off");
  const std::uint64_t flags = field("rw_flags");
  // The folder of a second path is not shown. It is taken to be that of the first.
  for (const auto& [opcode, call] :
       {std::pair{"OPENAT", QueuedCall{"openat", {folder, path, flags}}},
        {"OPENAT2", {"openat2", {folder, path, second}}},
        {"STATX", {"statx", {folder, path}}},
        {"UNLINKAT", {"unlinkat", {folder, path}}},
        {"MKDIRAT", {"mkdirat", {folder, path}}},
        {"SYMLINKAT", {"symlinkat", {path, folder, second}}},
        {"LINKAT", {"linkat", {folder, path, folder, second}}},
        {"RENAMEAT", {"renameat2", {folder, path, folder, second, flags}}}}) {
    if (is(opcode)) {
      return call;
    }
  }
  return std::nullopt;
}

} // namespace

bool can_watch_ring(std::uint32_t flags) {
  constexpr std::uint32_t without_descriptor = 1U << 15U; // IORING_SETUP_REGISTERED_FD_ONLY
  utsname system{};
  uname(&system);
  // A thread of the kernel that polls the ring starts requests without any system call.
  return strverscmp(system.release, "6.1") >= 0 &&
         (flags & (IORING_SETUP_SQPOLL | without_descriptor)) == 0;
}

std::vector<QueuedCall> queued_calls(pid_t thread, int ring) {
  std::vector<QueuedCall> calls;
  const std::string text =
      try_read_file(fmt::format("/proc/{}/fdinfo/{}", thread, ring)).value_or("");
  for (const auto& line : lines(text)) {
    if (const auto call = contains(line, " opcode:") ? call_in(line) : std::nullopt) {
      calls.push_back(*call);
    }
  }
  return calls;
}

} // namespace flagcost::tracer
