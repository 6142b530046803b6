#pragma once

#include "base/support/file_lock.hpp"
#include "base/support/text.hpp"
#include "base/support/trace_log.hpp"

// A command may move a user's file into a folder of flagcost's, as `mv` and `lz4 --rm` do. That
// folder then holds the only copy, so what the command wrote there is moved to a place that
// flagcost never empties.
namespace flagcost {

// The folders that flagcost would empty after a command, each by a name for people.
using OwnFolders = std::map<std::string, fs::path>;

inline fs::path kept_folder(const fs::path& cache) {
  return cache / "kept";
}

bool lies_in(const OwnFolders& folders, const fs::path& path);

// Whether a command has read the file that it found, and has left it gone or empty.
bool is_taken(const fs::path& path, const FileUse& use);

std::vector<fs::path> written_files(const FileUses& uses);

// Moves those of the files that lie in the folders to a new folder below `kept_folder`. Returns the
// end of a message that says where they are, or nothing if there were none.
std::string keep_files(const std::vector<fs::path>& files, const OwnFolders& folders,
                       const fs::path& cache);

// Keeps what a command wrote, if it has taken a file outside the folders and the cache. It then
// returns words that start with "removed" or "emptied".
std::optional<std::string> keep_if_files_were_taken(const FileUses& uses, const OwnFolders& folders,
                                                    const fs::path& cache);

// Is in the cache while a watched run is under way. If flagcost is killed meanwhile, the next one
// finds the run's logs and folders here.
class RunUnderWay {
public:
  explicit RunUnderWay(const fs::path& cache);

  const fs::path& log_folder() const { return _folder.path(); }
  void set_folders(const OwnFolders& folders) const;

private:
  std::optional<FileLock> _lock; // comes first, so that it lasts until the folder has gone
  TemporaryFolder _folder;
};

// Does what such runs have left undone, and returns a message for each that took a file.
Strings keep_files_of_killed_runs(const fs::path& cache);

} // namespace flagcost
