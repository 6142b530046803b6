#include "libexec/tracer/incident_watch.hpp"

#include "base/support/text.hpp"
#include "libexec/tracer/file_calls.hpp"

#include <linux/audit.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <unistd.h>

#include <array>
#include <csignal>

namespace flagcost::tracer {
namespace {

constexpr std::size_t longest_words = 2048;

std::string gathered_words(pid_t thread, std::uint64_t list, std::uint64_t count) {
  std::array<iovec, 32> pieces{};
  read_into(pieces.data(), thread, list, std::min(count, pieces.size()) * sizeof(iovec));
  std::string words;
  for (const iovec& piece : std::views::take(pieces, static_cast<std::ptrdiff_t>(count))) {
    words += read_bytes(thread, reinterpret_cast<std::uint64_t>(piece.iov_base),
                        std::min(piece.iov_len, longest_words));
  }
  return words;
}

Strings commands_of(pid_t thread) {
  Strings commands;
  for (; thread > 1 && thread != getpid(); thread = status_of(thread, "PPid")) {
    commands.push_back(replace_all(
        try_read_file(fmt::format("/proc/{}/cmdline", thread), longest_words).value_or(""),
        {"\0", 1}, " "));
  }
  return commands;
}

} // namespace

void IncidentWatch::see_call(pid_t thread) {
  __ptrace_syscall_info info{};
  if (ptrace(PTRACE_GET_SYSCALL_INFO, thread, sizeof info, &info) < 0 ||
      info.arch != AUDIT_ARCH_X86_64) {
    return;
  }
  const std::uint64_t* const arguments = info.seccomp.args;
  switch (info.seccomp.nr) {
  case SYS_write:
    see_words(thread, read_bytes(thread, arguments[1], std::min(arguments[2], longest_words)));
    return;
  case SYS_writev:
    see_words(thread, gathered_words(thread, arguments[1], arguments[2]));
    return;
  case SYS_munmap:
    see_unmapping(thread, arguments[0], arguments[1]);
    return;
  case SYS_mmap: // the loader puts all segments of a library but the first at fixed addresses
    if ((arguments[3] & (MAP_FIXED | MAP_ANONYMOUS)) != MAP_FIXED) {
      return;
    }
    if (const fs::path file =
            target_of(thread, fmt::format("fd/{}", static_cast<int>(arguments[4])));
        is_within(file, _own_folder)) {
      _threads[thread].own_files[file] = arguments[0];
    }
    return;
  default: // the thread has gone on to other work
    _threads[thread].last_words.clear();
  }
}

void IncidentWatch::see_words(pid_t thread, const std::string& words) {
  std::string& last = _threads[thread].last_words;
  last += words;
  last.erase(0, last.size() - std::min(last.size(), longest_words));

  // The loader writes "PROGRAM: symbol lookup error: FILE: undefined symbol: NAME, version V".
  constexpr std::string_view before_file = ": symbol lookup error: ";
  constexpr std::string_view before_name = ": undefined symbol: ";
  const auto file = words.find(before_file);
  const auto name = words.find(before_name, file);
  if (name == std::string::npos || contains(words.substr(0, file), "\n")) {
    return;
  }
  const fs::path named = words.substr(0, name).substr(file + before_file.size());
  std::error_code absent;
  const fs::path found = fs::canonical(target_of(thread, "cwd") / named, absent);
  const std::string rest = words.substr(name + before_name.size());
  record(thread, {.kind = Incident::Kind::unbound_symbol,
                  .library = {.file = absent ? target_of(thread, "exe") : found},
                  .symbol = rest.substr(0, rest.find_first_of(",\n"))});
}

// dlopen maps a library before it finds anything wrong with it, and then unmaps it.
void IncidentWatch::see_unmapping(pid_t thread, std::uint64_t start, std::uint64_t size) {
  auto& files = _threads[thread].own_files;
  const auto unmapped =
      std::ranges::find_if(files, [&](const auto& file) { return file.second - start < size; });
  if (unmapped == files.end()) {
    return;
  }
  const fs::path library = files.extract(unmapped).key();
  const StoppedProcess process(thread);
  // A constructor of one library may close another, so the innermost of these calls counts.
  for (const StackAddress& call : process.stack()) {
    if (call.symbol.starts_with("dlclose")) {
      return;
    }
    if (call.symbol.starts_with("dlopen") || call.symbol.starts_with("dlmopen")) {
      record(thread, {.kind = Incident::Kind::refused_library,
                      .library = {.file = library},
                      .symbol = process.unbound_symbol_of(library)});
      return;
    }
  }
}

void IncidentWatch::see_signal(pid_t thread, int number) {
  constexpr std::array fatal{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP};
  if (std::ranges::count(fatal, number) > 0) {
    record(thread, {.signal = number});
  }
}

void IncidentWatch::see_hang(pid_t thread) {
  _threads[thread].incidents = 0;
  record(thread, {.kind = Incident::Kind::hang});
}

// A second name keeps a file that the command removes or builds again.
void IncidentWatch::keep_copy(StackAddress& place) const {
  struct stat file{};
  if (!is_within(place.file, _own_folder) || stat(place.file.c_str(), &file) != 0) {
    return;
  }
  const fs::path copy = _log.parent_path() / fmt::format("file-{}", file.st_ino);
  place.copy =
      link(place.file.c_str(), copy.c_str()) == 0 || errno == EEXIST ? copy.string() : place.file;
}

void IncidentWatch::record(pid_t thread, Incident incident) {
  // A garbage collector or a virtual machine may handle thousands of signals.
  constexpr unsigned most_incidents = 20;
  constexpr std::size_t code_bytes = 8;
  if (++_threads[thread].incidents > most_incidents) {
    return;
  }
  const StoppedProcess process(thread);
  incident.process = status_of(thread, "Tgid");
  incident.stack = process.stack();
  for (StackAddress& call : incident.stack) {
    keep_copy(call);
  }
  keep_copy(incident.library);
  user_regs_struct registers{};
  ptrace(PTRACE_GETREGS, thread, 0L, &registers);
  incident.code_before = read_bytes(thread, registers.rip - code_bytes, code_bytes);
  incident.code = read_bytes(thread, registers.rip, code_bytes);
  incident.last_words = _threads[thread].last_words;
  incident.commands = commands_of(thread);
  std::error_code unknown;
  if (fs::equivalent("/proc/self/fd/1", fmt::format("/proc/{}/fd/1", thread), unknown)) {
    incident.printed_bytes = static_cast<std::uint64_t>(lseek(STDOUT_FILENO, 0, SEEK_END));
    incident.unflushed = process.unflushed_output();
  }
  append_incident(_log, incident);
}

} // namespace flagcost::tracer
