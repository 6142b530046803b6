// This is preloaded into compilers, and is part of the shim. A call that only reads or looks at a
// file goes to the tracer the first time that any process of the build makes it, and afterwards
// passes it by.

#include "base/support/repeats_protocol.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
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

namespace flagcost::repeats {
namespace {

std::atomic<std::uint64_t>* table = nullptr;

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

[[gnu::constructor]] void attach() {
  const char* path = std::getenv(table_variable);
  if (const int file = path ? system_call(true, SYS_openat, AT_FDCWD, path, long{O_RDWR}) : -1;
      file >= 0) {
    void* mapping = mmap(nullptr, table_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    table = mapping == MAP_FAILED ? nullptr : static_cast<decltype(table)>(mapping);
    close(file);
  }
}

// Whether the build has made this call before. Paths below /proc and /dev lead to other files in
// each process.
bool is_repeat(std::string_view function, const char* path) {
  std::array<char, PATH_MAX> folder; // NOLINT(*-member-init): it is large, and seldom used
  folder[0] = 0;
  if (!table || !path || (*path != '/' && !getcwd(folder.data(), folder.size())) ||
      std::string_view(path).starts_with("/proc/") || std::string_view(path).starts_with("/dev/")) {
    return false;
  }
  std::uint64_t hash = 0xcbf29ce484222325; // FNV-1a, with a zero after each part
  constexpr std::uint64_t prime = 0x100000001b3;
  for (const std::string_view part : {function, {folder.data()}, {path}}) {
    for (const char letter : part) {
      hash = (hash ^ static_cast<unsigned char>(letter)) * prime;
    }
    hash *= prime;
  }
  std::atomic<std::uint64_t>& slot = table[(hash >> 32U) % table_slots];
  return slot == hash || slot.exchange(hash) == hash;
}

// glibc would stop for each folder on the way. The tracer follows the links by itself, so one look
// at the whole path tells it as much.
char* resolve(const char* path) {
  const int file =
      system_call(is_repeat("look", path), SYS_openat, AT_FDCWD, path, long{O_PATH | O_CLOEXEC});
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

int open_file(const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const long mode = va_arg(rest, mode_t); // the kernel ignores it unless it makes a file
  va_end(rest);
  const bool only_reads = (flags & ~(O_NOCTTY | O_CLOEXEC)) == O_RDONLY;
  return system_call(only_reads && is_repeat("open", path), SYS_openat, AT_FDCWD, path, long{flags},
                     mode);
}

int status_of_file(const char* path, struct stat* status) {
  return system_call(is_repeat("look", path), SYS_newfstatat, AT_FDCWD, path, status);
}

int may_access_file(const char* path, int mode) {
  return system_call(is_repeat("look", path), SYS_faccessat, AT_FDCWD, path, long{mode});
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

} // namespace flagcost::repeats
