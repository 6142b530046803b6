#include "libexec/tracer/recorder.hpp"

#include "base/support/held_folder.hpp"
#include "base/support/lookups_protocol.hpp"
#include "base/support/text.hpp"
#include "base/support/variables_protocol.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <climits>

namespace flagcost::tracer {
namespace {

// These hold views of the kernel, which differ between processes and from one moment to the next.
bool is_kernel_view(std::string_view path) {
  return path.starts_with("/proc/") || path.starts_with("/sys/") ||
         (path.starts_with("/dev/") && !path.starts_with("/dev/shm/"));
}

// Follows the links in a path as the kernel does for this thread, to which /proc/self leads. A
// write through a link that leads nowhere makes the file that the link names.
fs::path resolved(pid_t thread, const FileCall& call) {
  constexpr int most_links = 40;
  std::string left = call.path.native(); // plain text, since splitting an fs::path takes longer
  std::string path;
  std::array<char, PATH_MAX> target; // NOLINT(*-member-init): readlink fills it
  for (int links = 0; !left.empty();) {
    const std::string name = left.substr(0, left.find('/'));
    left.erase(0, name.size() + 1);
    if (name == "..") {
      path.erase(std::min(path.rfind('/'), path.size()));
    }
    if (name.empty() || name == "." || name == "..") {
      continue;
    }
    path += "/" + name;
    const bool is_last = left.find_first_not_of('/') == std::string::npos;
    if (path == "/proc/self" || path == "/proc/thread-self") {
      path = fmt::format("/proc/{}", thread);
    } else if ((call.follows_link || !is_last) && links < most_links) {
      if (const ssize_t size = readlink(path.c_str(), target.data(), target.size()); size > 0) {
        ++links;
        path.erase(target[0] == '/' ? 0 : path.rfind('/'));
        left.insert(0, std::string(target.data(), static_cast<std::size_t>(size)) + "/");
      }
    }
  }
  return path.empty() ? "/" : path;
}

// Also logs a path below the held folder that leads nowhere, because its descriptor is closed.
fs::path resolved_view(pid_t thread, const FileCall& call, const fs::path& log) {
  fs::path path = resolved(thread, call);
  if (is_kernel_view(path.native()) && is_within(call.path.parent_path(), held_folder::path)) {
    append_to_file(log, to_log_entry({Access::look, held_folder::path, held_folder::path}));
  }
  return path;
}

void copy_with_times(const fs::path& from, const fs::path& to) {
  const fs::file_status status = fs::symlink_status(from);
  if (fs::is_directory(status)) {
    fs::create_directories(to);
    for (const auto& entry : fs::directory_iterator(from)) {
      copy_with_times(entry.path(), to / entry.path().filename());
    }
  } else if (!fs::exists(fs::symlink_status(to)) && !fs::is_other(status)) {
    fs::create_directories(to.parent_path());
    fs::copy(from, to, fs::copy_options::copy_symlinks);
    if (fs::is_regular_file(status)) {
      fs::last_write_time(to, fs::last_write_time(from));
    }
  }
}

} // namespace

Recorder::Recorder(fs::path log, fs::path own_folder, fs::path backup_folder)
    : _log(std::move(log)), _own_folder(std::move(own_folder)),
      _backup_folder(std::move(backup_folder)),
      _hidden(read_trace_log(try_read_file(hidden_files_beside(_log)).value_or(""))) {
  if (!_own_folder.empty()) {
    _reads.emplace();
  } else if (rlimit file_size{}; _hidden.empty() && getrlimit(RLIMIT_FSIZE, &file_size) == 0 &&
                                 file_size.rlim_cur >= lookups::table_bytes) {
    const fs::path table = fs::canonical(_log.parent_path()) / "seen-calls";
    write_file(table, std::string(lookups::table_bytes, 0));
    _logged[table].set(); // it is no file of the command's
    setenv(lookups::table_variable, table.c_str(), 1);
  }
}

// Each kind of access to a file is logged once. After a new kind of reading, writes are logged
// again, so that the log shows whether a write followed it.
bool Recorder::is_news(const fs::path& spelling, Access access) {
  auto& logged = _logged[spelling.native()];
  if (logged.test(static_cast<std::size_t>(access))) {
    return false;
  }
  for (auto write = static_cast<std::size_t>(Access::append);
       !is_writing(access) && write < logged.size(); ++write) {
    logged.reset(write);
  }
  if (access == Access::replace) { // the next load is of other code
    logged.reset(static_cast<std::size_t>(Access::load));
  }
  logged.set(static_cast<std::size_t>(access));
  return true;
}

bool Recorder::runs_own_program(pid_t thread) const {
  return !_own_folder.empty() && is_within(target_of(thread, "exe"), _own_folder);
}

bool Recorder::loads_own_code_into_other(pid_t thread, const FileCall& call) const {
  return !_own_folder.empty() && std::ranges::count(call.accesses, Access::load) > 0 &&
         is_within(call.path, _own_folder) && !runs_own_program(thread);
}

void Recorder::record_start(pid_t thread) {
  // For a script, this is its interpreter.
  record(thread, {{Access::read, Access::load}, target_of(thread, "exe")});
  if (!_own_folder.empty() &&
      contains(try_read_file(fmt::format("/proc/{}/environ", thread)).value_or(""),
               program_variables::filler)) {
    record(thread, {{Access::inherit}, target_of(thread, "exe")});
  } else if (runs_own_program(thread)) {
    record(thread, {{Access::forgo}, target_of(thread, "exe")});
  }
  if (!runs_own_program(thread)) {
    return;
  }
  // The kernel has also mapped the program's dynamic loader, which no system call shows.
  for (const auto& line : lines(try_read_file(fmt::format("/proc/{}/maps", thread)).value_or(""))) {
    if (const auto file = line.find('/'); file != std::string::npos) {
      record(thread, {{Access::load}, line.substr(file)});
    }
  }
}

void Recorder::record_end() {
  for (const fs::path& file : _reads ? _reads->unread_files() : std::vector<fs::path>()) {
    append_to_file(_log, to_log_entry({Access::unread, file, file}));
  }
}

bool Recorder::must_hide(pid_t thread, const FileCall& call) const {
  if (_hidden.empty() || call.path.empty() || std::ranges::any_of(call.accesses, is_writing)) {
    return false;
  }
  const auto found = _hidden.find(resolved(thread, call));
  return found != _hidden.end() && found->second.changed_at == change_time(found->first);
}

void Recorder::back_up(const fs::path& path) const {
  try {
    copy_with_times(path, _backup_folder / path.lexically_relative(_own_folder));
  } catch (const fs::filesystem_error& error) {
    if (error.code() != std::errc::no_such_file_or_directory) { // another thread removed it
      throw;
    }
  }
}

void Recorder::record(pid_t thread, FileCall call) {
  if (is_kernel_view(call.path.native())) { // /proc/self/cwd and /dev/fd lead to real files
    call.path = resolved_view(thread, call, _log);
  }
  if (call.path.empty() || is_kernel_view(call.path.native())) {
    return;
  }
  if (_reads && call.takes_content) {
    _reads->count_as_read(resolved(thread, call));
  }
  if (call.accesses == std::vector{Access::read} && runs_own_program(thread) &&
      resolved(thread, call) == target_of(thread, "exe")) {
    call.accesses.push_back(Access::reflect);
  }
  if (loads_own_code_into_other(thread, call)) {
    record(thread, {{Access::host}, target_of(thread, "exe")});
  }
  for (Access access : call.accesses) {
    if (access == Access::make && change_time(call.path) != 0) {
      access = Access::look; // the call will fail
    }
    // The shell loads the system's libraries first, which must not hide that an own program did
    // too.
    const bool is_new_own_load = access == Access::load && runs_own_program(thread) &&
                                 _loaded_by_own_programs.insert(call.path).second;
    if (!is_news(call.path, access) && !is_new_own_load) {
      continue;
    }
    const fs::path path = resolved(thread, call);
    if (std::error_code unknown; fs::is_other(path, unknown) || is_kernel_view(path.native())) {
      return;
    }
    FileEvent event{access, call.path, path, change_time(path)};
    if (!_own_folder.empty()) {
      event.by_own_program = runs_own_program(thread);
      if (is_writing(access) && event.changed_at != 0 && is_within(path, _own_folder) &&
          (access == Access::replace || !fs::is_directory(path))) {
        back_up(path);
      }
      if (std::error_code unknown; access == Access::read && fs::is_regular_file(path, unknown) &&
                                   !is_within(path, _own_folder)) {
        _reads->add(path);
      }
    }
    append_to_file(_log, to_log_entry(event));
  }
}

} // namespace flagcost::tracer
