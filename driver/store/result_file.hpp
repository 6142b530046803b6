#pragma once

#include "store/database.hpp"
#include "store/results.hpp"
#include "support/file_lock.hpp"

namespace flagcost {

// The format that this program writes. docs/results.md describes it.
constexpr int result_format = 1;

bool is_result_file(const fs::path& path);

// Never changes the file. Throws Error if it is foreign, damaged or of a newer format.
Results read_results(const fs::path& path);

// Makes or replaces a whole file in one step.
void write_results(const fs::path& path, const Results& results);

// A result file that is being written. Each change is committed before its call returns.
class ResultFile {
public:
  // Refuses to overwrite a file.
  static ResultFile create(const fs::path& path, const StudyRecord& study);
  // Refuses a file that another process is writing.
  static ResultFile reopen(const fs::path& path);

  const Results& results() const { return _results; }

  void set_study(const StudyRecord& study);
  void set_build(const BuildRecord& build);
  void add_run(const RunRecord& run);
  void set_explanation(const Explanation& explanation);
  void set_finished(bool finished);

private:
  explicit ResultFile(const fs::path& path);
  void commit(const std::function<void()>& changes);

  fs::path _path;
  std::optional<FileLock> _lock; // closed after the database: closing drops SQLite's locks too
  Database _database;
  Results _results;
};

} // namespace flagcost
