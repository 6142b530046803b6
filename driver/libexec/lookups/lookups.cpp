// This is preloaded into compilers, and is part of the shim. Its protocol's header says why.

#include "base/support/lookups_protocol.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

namespace flagcost::lookups {
namespace {

std::atomic<std::uint64_t>* table = nullptr;
int list = -1;

// The register is cleared at once, or later calls of the C library would pass too.
template <typename Second, typename Third = long>
int system_call(bool passes, long number, long folder, const char* path, Second second,
                Third third = 0) {
  asm volatile("mov %[third], %%r10; mov %[pass], %%r9; syscall; xor %%r9d, %%r9d"
               : "+a"(number)
               : "D"(folder), "S"(path),
                 "d"(second), [third] "r"(third), [pass] "r"(passes ? pass : 0)
               : "rcx", "r9", "r10", "r11", "memory");
  errno = number < 0 ? static_cast<int>(-number) : errno;
  return number < 0 ? -1 : static_cast<int>(number);
}

int open_named_by(const char* variable, long flags) {
  const char* path = std::getenv(variable);
  return path ? system_call(true, SYS_openat, AT_FDCWD, path, flags) : -1;
}

[[gnu::constructor]] void attach() {
  if (const int file = open_named_by(table_variable, O_RDWR); file >= 0) {
    void* mapping = mmap(nullptr, table_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    table = mapping == MAP_FAILED ? nullptr : static_cast<decltype(table)>(mapping);
    close(file);
  }
  if (const int file = open_named_by(list_variable, O_WRONLY | O_APPEND); file >= 0) {
    constexpr int above_those_of_shells = 256; // a compiler may be a script
    list = fcntl(file, F_DUPFD_CLOEXEC, above_those_of_shells);
    close(file);
  }
}

// Lists the lookup, and returns whether the build has made it before. Paths below /proc and /dev
// lead to other files in each process, and so are never repeats.
bool record(Kind kind, const char* path) {
  std::array<char, PATH_MAX> folder; // NOLINT(*-member-init): it is large, and seldom used
  folder[0] = 0;
  if (!path || (*path != '/' && !getcwd(folder.data(), folder.size()))) {
    return false;
  }
  const char letter_of_kind = static_cast<char>(kind);
  const auto part = [](const char* text, std::size_t size) {
    return iovec{const_cast<char*>(text), size};
  };
  const std::array parts{part(&letter_of_kind, 1), part(folder.data(), std::strlen(folder.data())),
                         part("/", *path == '/' ? 0 : 1), part(path, std::strlen(path) + 1)};
  if (list >= 0 && writev(list, parts.data(), parts.size()) < 0) {
    _exit(1); // an incomplete list must not pass for a whole one
  }
  if (!table || std::string_view(path).starts_with("/proc/") ||
      std::string_view(path).starts_with("/dev/")) {
    return false;
  }
  std::uint64_t hash = 0xcbf29ce484222325; // FNV-1a
  for (const auto& [text, size] : parts) {
    for (const char letter : std::string_view(static_cast<const char*>(text), size)) {
      hash = (hash ^ static_cast<unsigned char>(letter)) * 0x100000001b3;
    }
  }
  std::atomic<std::uint64_t>& slot = table[(hash >> 32U) % table_slots];
  return slot == hash || slot.exchange(hash) == hash;
}

// glibc would stop for each folder on the way. The tracer follows the links by itself, so one look
// at the whole path tells it as much.
char* resolve(const char* path) {
  const int file =
      system_call(record(Kind::look, path), SYS_openat, AT_FDCWD, path, long{O_PATH | O_CLOEXEC});
  if (file < 0) {
    return nullptr;
  }
  std::array<char, sizeof "/proc/self/fd/2147483647"> link{};
  std::snprintf(link.data(), link.size(), "/proc/self/fd/%d", file);
  std::array<char, PATH_MAX> target{};
  system_call(true, SYS_readlinkat, AT_FDCWD, link.data(), target.data(), long{PATH_MAX - 1});
  close(file);
  return target[0] == '/' ? strdup(target.data()) : canonicalize_file_name(path);
}

} // namespace

// These have other names here, because a compiler's hardening may define libc's names inline.
extern "C" int open_file(const char* path, int flags, ...) asm("open");
extern "C" int status_of_file(const char* path, struct stat* status) asm("stat");
extern "C" int may_access_file(const char* path, int mode) asm("access");
extern "C" char* resolve_path(const char* path, char* buffer) asm("realpath");
// Compilers that were built for large files, or with a glibc before 2.33, call these.
extern "C" [[gnu::alias("open")]] int open_large_file(const char* path, int flags,
                                                      ...) asm("open64");
extern "C" [[gnu::alias("stat")]] int status_of_large_file(const char* path,
                                                           struct stat* status) asm("stat64");
extern "C" int old_status_of_file(int version, const char* path,
                                  struct stat* status) asm("__xstat");

int open_file(const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const long mode = va_arg(rest, mode_t); // the kernel ignores it unless it makes a file
  va_end(rest);
  const bool only_reads = (flags & ~(O_NOCTTY | O_CLOEXEC)) == O_RDONLY;
  return system_call(only_reads && record(Kind::read, path), SYS_openat, AT_FDCWD, path,
                     long{flags}, mode);
}

int status_of_file(const char* path, struct stat* status) {
  return system_call(record(Kind::look, path), SYS_newfstatat, AT_FDCWD, path, status);
}

int old_status_of_file(int /*version*/, const char* path, struct stat* status) {
  return status_of_file(path, status);
}

int may_access_file(const char* path, int mode) {
  return system_call(record(Kind::look, path), SYS_faccessat, AT_FDCWD, path, long{mode});
}

char* resolve_path(const char* path, char* buffer) {
  char* found = resolve(path);
  if (found && buffer) {
    std::snprintf(buffer, PATH_MAX, "%s", found);
    std::free(found);
    return buffer;
  }
  return found;
}

} // namespace flagcost::lookups
