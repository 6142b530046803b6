#include "base/support/file_watch.hpp"

#include "base/support/environment.hpp"
#include "base/support/installation.hpp"

namespace flagcost {

Command FileWatch::watched(Command command, double hang_seconds) const {
  command.arguments.insert(command.arguments.begin(),
                           {helper_program("flagcost-tracer"), _folder / "log", _own_folder,
                            _backup_folder, fmt::format("{}", hang_seconds)});
  // LeakSanitizer traces its own process, which a process that has a tracer does not allow.
  command.environment["LSAN_OPTIONS"] = environment_variable("LSAN_OPTIONS") + ":detect_leaks=0";
  return command;
}

void FileWatch::hide(const std::vector<fs::path>& files) const {
  std::string entries;
  for (const fs::path& file : files) {
    entries += to_log_entry({Access::look, file, file, change_time(file)});
  }
  write_file(hidden_files_beside(_folder / "log"), entries);
}

FileUses FileWatch::uses() const {
  return read_trace_log(fs::exists(_folder / "log") ? read_file(_folder / "log") : "");
}

std::vector<Incident> FileWatch::incidents() const {
  return read_incidents(incidents_beside(_folder / "log"));
}

double FileWatch::longest_life_seconds() const {
  return parse_number(try_read_file(longest_life_beside(_folder / "log")).value_or("")).value_or(0);
}

bool blames_watch(std::string_view printed) {
  return contains(lower_case(printed), "ptrace") || contains(printed, refusal_of_sudo) ||
         contains(printed, "flagcost-tracer: error");
}

std::optional<std::string> why_files_cannot_be_watched() {
  const FileWatch watch;
  const Captured probe = capture(watch.watched({.arguments = shell_script("true")}));
  if (probe.ok() && !watch.uses().empty()) {
    return std::nullopt;
  }
  return probe.err.empty() ? "the tracer " + describe(probe.outcome) : error_excerpt(probe.err);
}

} // namespace flagcost
