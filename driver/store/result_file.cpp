#include "store/result_file.hpp"

#include "store/documents.hpp"
#include "support/error.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cmath>

namespace flagcost {
namespace {

constexpr std::string_view sqlite_magic = "SQLite format 3";
constexpr std::size_t application_id_offset = 68;
constexpr std::string_view application_id = "FLGC";

constexpr const char* schema = R"(
  PRAGMA application_id = 0x464C4743;
  CREATE TABLE study (id INTEGER PRIMARY KEY, document TEXT NOT NULL, finished INTEGER NOT NULL);
  CREATE TABLE builds (workload TEXT, variant TEXT, document TEXT NOT NULL,
                       PRIMARY KEY (workload, variant));
  CREATE TABLE runs (id INTEGER PRIMARY KEY, workload TEXT, variant TEXT, phase TEXT, method TEXT,
                     round INTEGER, round_size INTEGER, layout INTEGER, status TEXT,
                     wall_seconds REAL, cpu_seconds REAL, peak_kib INTEGER);
  CREATE TABLE samples (run INTEGER REFERENCES runs, metric TEXT, value REAL, step REAL);
  CREATE TABLE explanations (workload TEXT, variant TEXT, document TEXT NOT NULL,
                             PRIMARY KEY (workload, variant));
)";

void insert(Database& database, const Study& study, bool finished) {
  database.run_script(fmt::format("PRAGMA user_version = {}", result_format));
  database.run("INSERT OR REPLACE INTO study VALUES (1, ?, ?)",
               {to_document(study), std::int64_t{finished ? 1 : 0}});
}

void insert(Database& database, const BuildRecord& build) {
  database.run("INSERT OR REPLACE INTO builds VALUES (?, ?, ?)",
               {build.workload, build.variant, to_document(build)});
}

void insert(Database& database, const Explanation& explanation) {
  database.run("INSERT OR REPLACE INTO explanations VALUES (?, ?, ?)",
               {explanation.workload, explanation.variant, to_document(explanation)});
}

void insert(Database& database, const RunRecord& run, const Workload& workload) {
  database.run("INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
               {run.workload, run.variant, name_of(run.phase), name_of(run.method),
                std::int64_t{run.round}, std::int64_t{run.round_size}, std::int64_t{run.layout},
                name_of(run.status), run.wall_seconds, run.cpu_seconds, run.peak_kib});
  const std::int64_t id = database.last_row();
  for (std::size_t i = 0; i < run.samples.size(); ++i) {
    database.run("INSERT INTO samples VALUES (?, ?, ?, ?)",
                 {id, workload.metrics.at(i).name, run.samples[i].value, run.samples[i].step});
  }
}

RunRecord run_from(const Database::Row& row) {
  return {.workload = row.text(1),
          .variant = row.text(2),
          .phase = from_name<Phase>(row.text(3)),
          .method = from_name<MethodId>(row.text(4)),
          .round = static_cast<unsigned>(row.integer(5)),
          .round_size = static_cast<unsigned>(row.integer(6)),
          .layout = static_cast<unsigned>(row.integer(7)),
          .status = from_name<Status>(row.text(8)),
          .wall_seconds = row.real(9),
          .cpu_seconds = row.real(10),
          .peak_kib = row.integer(11)};
}

void read_runs(Database& database, Results& results) {
  std::vector<std::int64_t> ids;
  const auto count = static_cast<std::size_t>(database.integer("SELECT count(*) FROM runs"));
  ids.reserve(count);
  results.runs.reserve(count);
  database.run("SELECT * FROM runs ORDER BY id", {}, [&](const Database::Row& row) {
    ids.push_back(row.integer(0));
    results.runs.push_back(run_from(row));
  });
  database.run("SELECT * FROM samples ORDER BY rowid", {}, [&](const Database::Row& row) {
    const std::int64_t id = row.integer(0);
    const Sample sample{row.real(2), row.real(3)};
    const auto run = std::ranges::lower_bound(ids, id);
    if (run == ids.end() || *run != id || !std::isfinite(sample.value) || sample.value <= 0) {
      fail("a sample has no run or no value above zero");
    }
    results.runs[static_cast<std::size_t>(run - ids.begin())].samples.push_back(sample);
  });
  std::map<std::string, std::size_t> rows;
  for (const auto& workload : results.study.workloads) {
    rows[workload.name] = workload.metrics.size();
  }
  for (const auto& run : results.runs) {
    const auto expected = rows.find(run.workload);
    if (expected == rows.end() ||
        (run.status == Status::ok && run.samples.size() != expected->second)) {
      fail("a run of {} does not have that workload's samples", run.workload);
    }
  }
}

void check_study(const Study& study) {
  const bool whole =
      !study.variants.empty() && std::ranges::all_of(study.variants, [&](const auto& variant) {
        return std::ranges::count(study.variants, variant.baseline, &Variant::name) == 1;
      });
  if (!whole) {
    fail("the study has no baseline");
  }
}

Results read_from(Database& database, const fs::path& path) {
  Results results;
  std::int64_t format = 0;
  try {
    database.transact([&] {
      format = database.integer("PRAGMA user_version");
      if (format > result_format) {
        return;
      }
      database.run("SELECT document, finished FROM study", {}, [&](const Database::Row& row) {
        results.study = read_study(row.text(0), static_cast<int>(format));
        results.finished = row.integer(1) != 0;
      });
      check_study(results.study);
      database.run("SELECT document FROM builds", {},
                   [&](const Database::Row& row) { results.set_build(read_build(row.text(0))); });
      read_runs(database, results);
      database.run("SELECT document FROM explanations", {}, [&](const Database::Row& row) {
        results.explanations.push_back(read_explanation(row.text(0)));
      });
    });
  } catch (const Error& error) {
    fail("{} is damaged ({}); restore it from a copy, or run the study again", path.string(),
         error.what());
  }
  if (format > result_format) {
    fail("{} has format {}, and this flagcost reads up to format {}; use a newer flagcost",
         path.string(), format, result_format);
  }
  return results;
}

void require_result_file(const fs::path& path) {
  read_file(path, 1); // throws with the system's reason if the file cannot be read
  if (!is_result_file(path)) {
    fail("{} is not a flagcost result file; `flagcost run -o FILE` writes one", path.string());
  }
}

} // namespace

bool is_result_file(const fs::path& path) {
  const std::size_t size = application_id_offset + application_id.size();
  const std::string header = try_read_file(path, size).value_or("");
  return header.size() == size && header.starts_with(sqlite_magic) &&
         header.ends_with(application_id);
}

bool holds_results(const fs::path& path) {
  const std::string name = path.string();
  const fs::path file = name.substr(0, name.ends_with("-journal") ? name.rfind('-') : name.size());
  return (fs::is_regular_file(file) && is_result_file(file)) ||
         (name.ends_with(".jobs") && fs::exists(path / "state.json"));
}

Results read_results(const fs::path& path) {
  require_result_file(path);
  const fs::path journal = path.string() + "-journal";
  if (fs::exists(journal) && FileLock::try_acquire(path, FileLock::Mode::shared)) {
    // The writer died during a commit. Rolling that back changes the file, so it is done to a copy.
    const TemporaryFolder folder;
    write_file(folder / "copy", read_file(path));
    write_file(folder / "copy-journal", read_file(journal));
    Database database(folder / "copy", Database::Access::write);
    return read_from(database, path);
  }
  Database database(path, Database::Access::read);
  return read_from(database, path);
}

void write_results(const fs::path& path, const Results& results) {
  std::map<std::string, const Workload*> workloads;
  for (const auto& workload : results.study.workloads) {
    workloads[workload.name] = &workload;
  }
  try {
    const TemporaryFolder folder(fs::absolute(path).parent_path());
    open_file(folder / "new", O_WRONLY | O_CREAT | O_EXCL);
    Database database(folder / "new", Database::Access::write);
    database.transact([&] {
      database.run_script(schema);
      insert(database, results.study, results.finished);
      for (const auto& [names, build] : results.builds) {
        insert(database, build);
      }
      for (const auto& run : results.runs) {
        insert(database, run, *workloads.at(run.workload));
      }
      for (const auto& explanation : results.explanations) {
        insert(database, explanation);
      }
    });
    fs::rename(folder / "new", path);
  } catch (const std::runtime_error& error) { // an Error, or a filesystem_error
    fail("cannot write {}: {}", path.string(), error.what());
  }
}

ResultFile::ResultFile(const fs::path& path)
    : _path(path), _lock(FileLock::try_acquire(path, FileLock::Mode::exclusive)),
      _database(path, Database::Access::write) {
  if (!_lock) {
    fail("another flagcost is writing {}; wait for it, or end it", path.string());
  }
}

ResultFile ResultFile::create(const fs::path& path, const Study& study) {
  open_file(path, O_WRONLY | O_CREAT | O_EXCL);
  ResultFile file(path);
  file.commit([&] {
    file._database.run_script(schema);
    insert(file._database, study, false);
  });
  file._results.study = study;
  return file;
}

ResultFile ResultFile::reopen(const fs::path& path) {
  require_result_file(path);
  ResultFile file(path);
  file._results = read_from(file._database, path);
  file._has_earlier_format = file._database.integer("PRAGMA user_version") < result_format;
  return file;
}

void ResultFile::commit(const std::function<void()>& changes) {
  try {
    _database.transact([&] {
      if (_has_earlier_format) {
        insert(_database, _results.study, _results.finished);
      }
      changes();
    });
    _has_earlier_format = false;
  } catch (const Error& error) {
    fail("cannot write {}: {}. What was stored is safe; fix the cause, then use --resume",
         _path.string(), error.what());
  }
}

void ResultFile::set_study(const Study& study) {
  commit([&] { insert(_database, study, _results.finished); });
  _results.study = study;
}

void ResultFile::set_build(const BuildRecord& build) {
  commit([&] { insert(_database, build); });
  _results.set_build(build);
}

void ResultFile::add_run(const RunRecord& run) {
  const auto workload = std::ranges::find(_results.study.workloads, run.workload, &Workload::name);
  if (workload == _results.study.workloads.end()) {
    fail("a run belongs to the unknown workload '{}'", run.workload);
  }
  commit([&] { insert(_database, run, *workload); });
  _results.runs.push_back(run);
}

void ResultFile::set_explanation(const Explanation& explanation) {
  commit([&] { insert(_database, explanation); });
}

void ResultFile::set_finished(bool finished) {
  // Waiting for the disk after every run would take longer than a short run, and a killed process
  // loses nothing without it. Only the last commit waits, which also flushes all earlier ones.
  _database.run_script(finished ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = OFF");
  commit([&] { _database.run("UPDATE study SET finished = ?", {std::int64_t{finished ? 1 : 0}}); });
  _results.finished = finished;
}

} // namespace flagcost
