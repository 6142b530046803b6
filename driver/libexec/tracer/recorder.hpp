#pragma once

#include "libexec/tracer/file_calls.hpp"
#include "libexec/tracer/read_watch.hpp"

#include <bitset>
#include <unordered_map>

namespace flagcost::tracer {

// Writes the log of support/trace_log.hpp. Each entry is written before its call goes on, so the
// log is whole even if the tracer is killed.
class Recorder {
public:
  // The folders are those of support/file_watch.hpp, and may be empty. The first has its links
  // resolved.
  Recorder(fs::path log, fs::path own_folder, fs::path backup_folder);

  // Throws Error or a filesystem_error.
  void record(pid_t thread, FileCall call);
  // Records the files of the program that the thread has just become. It throws as `record` does.
  void record_start(pid_t thread);
  // Records which of the files that were opened have not been read.
  void record_end();

  bool hides_files() const { return !_hidden.empty(); }
  // Whether the call only asks for a file that the command is not to find.
  bool must_hide(pid_t thread, const FileCall& call) const;

private:
  bool runs_own_program(pid_t thread) const;
  // Whether the call maps a file of the own folder into a program from elsewhere.
  bool loads_own_code_into_other(pid_t thread, const FileCall& call) const;
  bool is_news(const fs::path& spelling, Access access);
  void back_up(const fs::path& path) const;

  fs::path _log;
  fs::path _own_folder;
  fs::path _backup_folder;
  std::unordered_map<std::string, std::bitset<16>> _logged; // the accesses, by spelling
  std::set<fs::path> _loaded_by_own_programs;
  FileUses _hidden;
  std::optional<ReadWatch> _reads; // only for runs, which have an own folder
};

} // namespace flagcost::tracer
