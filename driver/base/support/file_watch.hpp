#pragma once

#include "base/support/incident.hpp"
#include "base/support/process.hpp"
#include "base/support/trace_log.hpp"

namespace flagcost {

// Learns which files some commands use, with all that they start. Each system call that names a
// file is stopped for a moment, so such a command must not be timed.
class FileWatch {
public:
  FileWatch() = default;
  // Before a command first changes a file in `own_folder`, the file is copied to the same place
  // below `backup_folder`. The log lies somewhere below `log_folder`.
  FileWatch(fs::path own_folder, fs::path backup_folder, const fs::path& log_folder)
      : _own_folder(std::move(own_folder)), _backup_folder(std::move(backup_folder)),
        _folder(log_folder) {}

  // Commands that ask for these files are told that they do not exist, until they are written
  // again.
  void hide(const std::vector<fs::path>& files) const;

  // Returns the command as it must be started. It fails if any use of a file cannot be logged.
  // If `hang_seconds` is above 0, a process with code from the own folder is ended at that age.
  Command watched(Command command, double hang_seconds = 0) const;

  FileUses uses() const;
  // These are known only if there is an own folder, and the second only with `hang_seconds`.
  std::vector<Incident> incidents() const;
  double longest_life_seconds() const;

private:
  fs::path _own_folder;
  fs::path _backup_folder;
  TemporaryFolder _folder;
};

// sudo says this under a watch, where it cannot gain its rights.
constexpr std::string_view refusal_of_sudo = "no new privileges";

// Returns the reason if this machine does not let commands be watched.
std::optional<std::string> why_files_cannot_be_watched();

// Whether the messages of a watched command suggest that it failed because of the watch.
bool blames_watch(std::string_view printed);

} // namespace flagcost
