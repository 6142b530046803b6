#pragma once

#include "base/model/results.hpp"
#include "base/support/file_lock.hpp"
#include "base/support/progress.hpp"

#include <memory>

namespace SQLite {
class Database;
}

namespace flagcost {

bool is_result_file(const fs::path& path);

// Whether flagcost keeps results at this path: in a result file, in its journal, or in a folder of
// Slurm jobs. With `--src .` these lie among the sources, and must not count as a change to them.
bool holds_results(const fs::path& path);

// Reads a file of this or any earlier format, and never changes it. Throws Error if it is no result
// file, is damaged, or has a newer format.
Results read_results(const fs::path& path);

// Throws Error, which ends with the remedy, if a new result file of this name would replace a file
// or have SQLite take one for its own.
void require_free_name(const fs::path& path, std::string_view remedy);

// Makes or replaces a whole file in one step.
void write_results(const fs::path& path, const Results& results);

// A result file that is being written. The first change to a file of an earlier format also brings
// the file to the current one.
//
// Every commit waits for the disk, so that a power cut cannot damage the file. That can take longer
// than a short run, so builds and runs may be kept back for the next commit. Other changes are
// committed before their call returns.
class ResultFile {
public:
  // Refuses to overwrite a file.
  static ResultFile create(const fs::path& path, const Study& study);
  // Refuses a file that another process is writing.
  static ResultFile reopen(const fs::path& path);

  const Results& results() const { return _results; }

  void set_study(const Study& study);
  void set_build(const BuildRecord& build);
  void add_run(const RunRecord& run);
  void set_explanation(const Explanation& explanation);
  void set_finished(bool finished);
  // Commits what was kept back.
  void save();

private:
  explicit ResultFile(fs::path path);
  void open();
  void write_anew();
  void commit(const std::function<void()>& changes);
  void save_if_due();

  fs::path _path;
  // Closing any descriptor of the file drops SQLite's locks too, so the lock must outlive the
  // database.
  std::optional<FileLock> _lock;
  std::shared_ptr<SQLite::Database> _database;
  Results _results;
  bool _has_earlier_format = false;
  std::vector<BuildRecord> _unsaved_builds;
  std::vector<RunRecord> _unsaved_runs;
  Stopwatch _open;
  Stopwatch _since_commit;
  double _commit_seconds = 0; // of all commits together
};

} // namespace flagcost
