#include "libexec/tracer/file_calls.hpp"

#include "base/support/error.hpp"
#include "base/support/lists.hpp"
#include "base/support/lookups_protocol.hpp"
#include "libexec/tracer/rings.hpp"
#include "libexec/tracer/stopped_process.hpp"

#include <fcntl.h>
#include <linux/io_uring.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdio>
#include <cstring>
#include <memory>

namespace flagcost::tracer {
namespace {

constexpr int no_argument = -1;

// Which arguments of a call name a file.
struct Operand {
  int descriptor = no_argument; // of the folder that a relative path starts in, or of the file
  int path = no_argument;
};

enum class Effect : std::uint8_t {
  look,
  list,
  start,
  map, // the arguments say whether as code, or to write to the file
  change,
  make,
  replace,
  link,           // reads the first file, and makes the second
  rename,         // reads and removes the first file, and replaces the second
  open,           // the argument after the path holds the flags
  open_by_struct, // that argument points to the flags
  set_up_ring,
  enter_ring,
  none // it matters only to incidents
};

struct SystemCall {
  const char* name = nullptr;
  Effect effect = Effect::look;
  Operand first;
  Operand second;
  scmp_arg_cmp condition{}; // if it has one, other calls of this name do not stop
};

constexpr Operand path_in(int argument) {
  return {.path = argument};
}

constexpr scmp_arg_cmp has_bits(unsigned argument, scmp_datum_t mask, scmp_datum_t bits) {
  return {argument, SCMP_CMP_MASKED_EQ, mask, bits};
}

// The names that end in 64 or 2 are mostly those of 32-bit programs. A call with AT_EMPTY_PATH asks
// about a file that is open already.
constexpr auto system_calls = std::to_array<SystemCall>({
    {"open", Effect::open, path_in(0)},
    {"openat", Effect::open, {0, 1}},
    {"openat2", Effect::open_by_struct, {0, 1}},
    {"execve", Effect::start, path_in(0)},
    {"execveat", Effect::start, {0, 1}},
    {"mmap", Effect::map, {4}, {}, has_bits(3, MAP_ANONYMOUS, 0)},
    {"mmap2", Effect::map, {4}, {}, has_bits(3, MAP_ANONYMOUS, 0)},
    {"getdents", Effect::list, {0}},
    {"getdents64", Effect::list, {0}},
    {"access", Effect::look, path_in(0)},
    {"faccessat", Effect::look, {0, 1}},
    {"faccessat2", Effect::look, {0, 1}},
    {"readlink", Effect::look, path_in(0)},
    {"readlinkat", Effect::look, {0, 1}},
    {"chdir", Effect::look, path_in(0)},
    {"stat", Effect::look, path_in(0)},
    {"stat64", Effect::look, path_in(0)},
    {"lstat", Effect::look, path_in(0)},
    {"lstat64", Effect::look, path_in(0)},
    {"newfstatat", Effect::look, {0, 1}, {}, has_bits(3, AT_EMPTY_PATH, 0)},
    {"fstatat64", Effect::look, {0, 1}, {}, has_bits(3, AT_EMPTY_PATH, 0)},
    {"statx", Effect::look, {0, 1}},
    {"truncate", Effect::change, path_in(0)},
    {"truncate64", Effect::change, path_in(0)},
    {"mkdir", Effect::make, path_in(0)},
    {"mkdirat", Effect::make, {0, 1}},
    {"mknod", Effect::make, path_in(0)},
    {"mknodat", Effect::make, {0, 1}},
    {"symlink", Effect::make, path_in(1)},
    {"symlinkat", Effect::make, {1, 2}},
    {"link", Effect::link, path_in(0), path_in(1)},
    {"linkat", Effect::link, {0, 1}, {2, 3}},
    {"creat", Effect::replace, path_in(0)},
    {"unlink", Effect::replace, path_in(0)},
    {"unlinkat", Effect::replace, {0, 1}},
    {"rmdir", Effect::replace, path_in(0)},
    {"rename", Effect::rename, path_in(0), path_in(1)},
    {"renameat", Effect::rename, {0, 1}, {2, 3}},
    {"renameat2", Effect::rename, {0, 1}, {2, 3}},
    {"io_uring_setup", Effect::set_up_ring},
    {"io_uring_enter", Effect::enter_ring},
    {"write", Effect::none, {}, {}, has_bits(0, UINT_MAX, STDERR_FILENO)},
    {"writev", Effect::none, {}, {}, has_bits(0, UINT_MAX, STDERR_FILENO)},
    {"munmap", Effect::none},
});

void require_success(int result) {
  if (result < 0) {
    fail("seccomp is refused: {}", std::strerror(-result));
  }
}

// The call stops if it meets all of these. Only runs need to know of mappings that are not written,
// and only builds have repeats that may pass.
std::vector<scmp_arg_cmp> conditions_to_stop(const SystemCall& call, Stops stops) {
  if (stops == Stops::at_files && call.effect == Effect::map) {
    return {has_bits(3, MAP_ANONYMOUS | MAP_SHARED, MAP_SHARED),
            has_bits(2, PROT_WRITE, PROT_WRITE)};
  }
  std::vector<scmp_arg_cmp> conditions;
  if (call.condition.op == SCMP_CMP_MASKED_EQ) {
    conditions.push_back(call.condition);
  }
  if (stops == Stops::at_files && (call.effect == Effect::look || call.effect == Effect::open)) {
    conditions.push_back({5, SCMP_CMP_NE, lookups::pass, 0});
  }
  return conditions;
}

// Fills as much of the buffer as the thread has memory for.
template <typename Buffer>
Buffer read_memory(pid_t thread, std::uint64_t address) {
  Buffer buffer{};
  read_into(&buffer, thread, address, sizeof buffer);
  return buffer;
}

fs::path path_of(pid_t thread, const Operand& operand, const std::uint64_t* arguments) {
  fs::path path;
  if (operand.path != no_argument) {
    const auto text = read_memory<std::array<char, PATH_MAX>>(thread, arguments[operand.path]);
    path = std::string(text.data(), strnlen(text.data(), text.size()));
    if (path.empty() || path.is_absolute()) {
      return path;
    }
  }
  const int descriptor = operand.descriptor == no_argument
                             ? AT_FDCWD
                             : static_cast<int>(arguments[operand.descriptor]);
  const fs::path start =
      target_of(thread, descriptor == AT_FDCWD ? "cwd" : fmt::format("fd/{}", descriptor));
  if (!start.is_absolute()) {
    return {};
  }
  return path.empty() ? start : start / path;
}

std::vector<Access> accesses_of_open(std::uint64_t flags) {
  const auto has = [&](std::uint64_t bits) { return (flags & bits) == bits; };
  if (has(O_PATH) || has(O_DIRECTORY)) {
    return {Access::look};
  }
  if (has(O_CREAT | O_EXCL)) {
    return {Access::make};
  }
  if (has(O_TRUNC)) {
    return {Access::replace};
  }
  if (has(O_WRONLY)) {
    return {has(O_APPEND) ? Access::append : Access::change};
  }
  if (has(O_RDWR) || has(O_CREAT)) {
    return {Access::read, Access::change};
  }
  return {Access::read};
}

std::vector<Access> accesses_of_map(std::uint64_t protection, std::uint64_t flags) {
  std::vector<Access> accesses;
  if ((protection & PROT_EXEC) != 0) {
    accesses.push_back(Access::load);
  }
  if ((protection & PROT_WRITE) != 0 && (flags & MAP_SHARED) != 0) {
    accesses.push_back(Access::share);
  }
  return accesses;
}

std::vector<FileCall> files_of(pid_t thread, const SystemCall& call,
                               const std::uint64_t* arguments) {
  const fs::path first = path_of(thread, call.first, arguments);
  const auto second = [&] { return path_of(thread, call.second, arguments); };
  switch (call.effect) {
  case Effect::look:
    return {{{Access::look}, first}};
  case Effect::list:
    return {{{Access::list}, first}};
  case Effect::start:
    return {{{Access::read, Access::start}, first, true, true}};
  case Effect::map:
    return {{accesses_of_map(arguments[2], arguments[3]), first, true, true}};
  case Effect::change:
    return {{{Access::change}, first}};
  case Effect::make:
    return {{{Access::make}, first, false}};
  case Effect::replace:
    return {{{Access::replace}, first, false}};
  case Effect::link:
    return {{{Access::read}, first, true, true}, {{Access::make}, second(), false}};
  case Effect::rename:
    if (std::string_view(call.name) == "renameat2" && (arguments[4] & RENAME_EXCHANGE) != 0) {
      return {{{Access::read, Access::replace}, first, false, true},
              {{Access::read, Access::replace}, second(), false, true}};
    }
    return {{{Access::read, Access::replace}, first, false, true},
            {{Access::replace}, second(), false}};
  case Effect::open:
    return {{accesses_of_open(arguments[call.first.path + 1]), first}};
  default:
    const auto flags = read_memory<std::uint64_t>(thread, arguments[call.first.path + 1]);
    return {{accesses_of_open(flags), first}};
  }
}

} // namespace

void stop_at_calls(Stops stops) {
  const std::unique_ptr<void, void (*)(void*)> filter(seccomp_init(SCMP_ACT_ALLOW),
                                                      seccomp_release);
  require_success(seccomp_arch_add(filter.get(), SCMP_ARCH_X86));
  require_success(seccomp_arch_add(filter.get(), SCMP_ARCH_X32));
  // Without this, older kernels switch their own mitigations on for a process that has a filter.
  require_success(seccomp_attr_set(filter.get(), SCMP_FLTATR_CTL_SSB, 1));
  for (std::uint32_t index = 0; const SystemCall& call : system_calls) {
    if (call.effect == Effect::none && stops == Stops::at_files) {
      break; // these come last
    }
    const auto conditions = conditions_to_stop(call, stops);
    require_success(seccomp_rule_add_array(
        filter.get(), SCMP_ACT_TRACE(index), seccomp_syscall_resolve_name(call.name),
        static_cast<unsigned>(conditions.size()), conditions.data()));
    ++index;
  }
  // A ring that is registered has no descriptor by which to find it. Older kernels refuse that too.
  const scmp_arg_cmp registers_ring = has_bits(1, 0xff, IORING_REGISTER_RING_FDS);
  require_success(seccomp_rule_add_array(filter.get(), SCMP_ACT_ERRNO(EINVAL),
                                         SCMP_SYS(io_uring_register), 1, &registers_ring));
  require_success(seccomp_load(filter.get()));
}

std::vector<FileCall> pending_calls(pid_t thread, Rings rings) {
  __ptrace_syscall_info info{};
  if (ptrace(PTRACE_GET_SYSCALL_INFO, thread, sizeof info, &info) < 0) {
    if (errno == ESRCH) { // it was killed meanwhile
      return {};
    }
    fail("the kernel does not show system calls, as Linux does from 5.3 on: {}",
         std::strerror(errno));
  }
  const SystemCall& call = system_calls.at(info.seccomp.ret_data);
  const std::uint64_t* arguments = info.seccomp.args;
  if (call.effect == Effect::none) {
    return {};
  }
  if (call.effect == Effect::set_up_ring) {
    if (rings == Rings::refused ||
        !can_watch_ring(read_memory<io_uring_params>(thread, arguments[1]).flags)) {
      refuse_call(thread, ENOSYS);
    }
    return {};
  }
  if (call.effect != Effect::enter_ring) {
    return files_of(thread, call, arguments);
  }
  std::vector<FileCall> files;
  for (const QueuedCall& queued : queued_calls(thread, static_cast<int>(arguments[0]))) {
    append(files, files_of(thread, *find_by(system_calls, queued.name, &SystemCall::name),
                           queued.arguments.data()));
  }
  return files;
}

void refuse_call(pid_t thread, int error) {
  // The kernel skips a call with the number -1, and leaves the result as it is.
  ptrace(PTRACE_POKEUSER, thread, offsetof(user_regs_struct, orig_rax), -1L);
  ptrace(PTRACE_POKEUSER, thread, offsetof(user_regs_struct, rax), -long{error});
}

fs::path target_of(pid_t thread, const std::string& link) {
  std::error_code error;
  fs::path target = fs::read_symlink(fmt::format("/proc/{}/{}", thread, link), error);
  if (error == std::errc::permission_denied) {
    fail("process {} does not let its files be seen", thread);
  }
  return target;
}

} // namespace flagcost::tracer
