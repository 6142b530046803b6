#include "results/store/result_file.hpp"

#include "results/store/documents.hpp"

#include <SQLiteCpp/SQLiteCpp.h>
#include <SQLiteCpp/VariadicBind.h>
#include <fcntl.h>
#include <sqlite3.h>

#include <cmath>
#include <cstring>
#include <span>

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

// A file of an earlier format gets these tables when it is next written to.
constexpr int first_format_with_gauge = 3;
constexpr int first_format_with_plain_runs = 4;
constexpr const char* later_schema = R"(
  CREATE TABLE IF NOT EXISTS gauge (run INTEGER PRIMARY KEY REFERENCES runs, quiet_share REAL,
                                    load REAL, best_width REAL, gigahertz REAL,
                                    work_seconds REAL);
  CREATE TABLE IF NOT EXISTS sliced_samples (run INTEGER REFERENCES runs, metric TEXT, quiet REAL,
                                             shared REAL);
  CREATE TABLE IF NOT EXISTS plain_loops (run INTEGER PRIMARY KEY REFERENCES runs, seconds REAL);
  CREATE TABLE IF NOT EXISTS suite_parts (run INTEGER PRIMARY KEY REFERENCES runs, part INTEGER);
)";

using SQLite::Database;
using SQLite::Statement;

// SQLite reads and then deletes whatever has the name of a database's journal or log. Returns such
// a file if it does not belong to this database.
std::optional<fs::path> foreign_file_beside(const fs::path& path) {
  constexpr std::size_t version_offset = 18; // a database with a log has a 2 here
  const std::string header = try_read_file(path, version_offset + 1).value_or("");
  const fs::path real = fs::weakly_canonical(path);
  const auto exists = [](const fs::path& file) { return fs::exists(fs::symlink_status(file)); };
  if (fs::path log = real.string() + "-wal"; exists(log) && !header.ends_with('\2')) {
    return log;
  }
  fs::path journal = real.string() + "-journal";
  const std::string start = try_read_file(journal, 8).value_or("");
  // The header of a journal is zeros until it is complete.
  const bool is_journal = start == "\xd9\xd5\x05\xf9\x20\xa1\x63\xd7" ||
                          start.find_first_not_of('\0') == std::string::npos;
  if (exists(journal) && (header.empty() || !is_journal)) {
    return journal;
  }
  return std::nullopt;
}

Database open_database(const fs::path& path, int access) {
  constexpr int busy_timeout_ms = 30'000;
  try {
    // The path is made absolute, so that SQLite cannot take it for ":memory:" or a URI.
    return {fs::absolute(path).string(), access | SQLite::OPEN_NOMUTEX, busy_timeout_ms};
  } catch (const SQLite::Exception& error) {
    fail("cannot open {}: {}", path.string(), error.what());
  }
}

// Does the changes in one transaction. Throws Error with the cause alone.
void transact(Database& database, const std::function<void()>& changes) {
  std::optional<SQLite::Transaction> transaction; // its rollback must not replace the cause
  try {
    transaction.emplace(database);
    changes();
    transaction->commit();
  } catch (const SQLite::Exception& error) {
    // SQLite says only "disk I/O error" for a quota or a limit on the size of files.
    int cause = 0;
    sqlite3_file_control(database.getHandle(), "main", SQLITE_FCNTL_LAST_ERRNO, &cause);
    cause = cause != 0 ? cause : sqlite3_system_errno(database.getHandle());
    fail("{}",
         error.getErrorCode() == SQLITE_IOERR && cause != 0 ? std::strerror(cause) : error.what());
  }
}

template <typename... Values>
void execute(Statement& statement, const Values&... values) {
  statement.reset();
  SQLite::bind(statement, values...);
  statement.exec();
}

void insert_study(Database& database, const Study& study, bool finished) {
  database.exec(later_schema);
  database.exec(fmt::format("PRAGMA user_version = {}", result_format));
  Statement insert(database, "INSERT OR REPLACE INTO study VALUES (1, ?, ?)");
  execute(insert, to_document(study), finished);
}

// The tables of builds and of explanations both have one document per workload and variant.
template <typename Records>
void insert_documents(Database& database, std::string_view table, const Records& records) {
  Statement insert(database, fmt::format("INSERT OR REPLACE INTO {} VALUES (?, ?, ?)", table));
  for (const auto& record : records) {
    execute(insert, record.workload, record.variant, to_document(record));
  }
}

// Returns the metrics that a run has samples for. The rows of a suite are in the order of its
// parts.
auto metrics_of(const Workload& workload, const RunRecord& run) {
  return std::ranges::equal_range(workload.metrics, run.part, {}, &Metric::part);
}

void insert_runs(Database& database, const Study& study, std::span<const RunRecord> runs) {
  Statement insert_run(database, "INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
  Statement insert_sample(database, "INSERT INTO samples VALUES (?, ?, ?, ?)");
  Statement insert_gauge(database, "INSERT INTO gauge VALUES (?, ?, ?, ?, ?, ?)");
  Statement insert_sliced(database, "INSERT INTO sliced_samples VALUES (?, ?, ?, ?)");
  Statement insert_loops(database, "INSERT INTO plain_loops VALUES (?, ?)");
  Statement insert_part(database, "INSERT INTO suite_parts VALUES (?, ?)");
  auto workload = study.workloads.end();
  for (const auto& run : runs) {
    if (workload == study.workloads.end() || workload->name != run.workload) {
      workload = std::ranges::find(study.workloads, run.workload, &Workload::name);
    }
    if (workload == study.workloads.end()) {
      fail("a run belongs to the unknown workload '{}'", run.workload);
    }
    execute(insert_run, run.workload, run.variant, std::string(name_of(run.phase)),
            std::string(name_of(run.method)), run.round, run.round_size, run.layout,
            std::string(name_of(run.status)), run.wall_seconds, run.cpu_seconds, run.peak_kib);
    const std::int64_t id = database.getLastInsertRowid();
    const auto metrics = metrics_of(*workload, run);
    if (run.samples.size() > metrics.size()) {
      fail("a run of {} has more samples than that has metrics", run.workload);
    }
    for (auto metric = metrics.begin(); const auto& sample : run.samples) {
      const std::string& name = (metric++)->name;
      execute(insert_sample, id, name, sample.value, sample.step);
      if (sample.quiet > 0 || sample.shared > 0) {
        execute(insert_sliced, id, name, sample.quiet, sample.shared);
      }
    }
    if (run.part > 0) {
      execute(insert_part, id, run.part);
    }
    if (run.loop_seconds > 0) {
      execute(insert_loops, id, run.loop_seconds);
    }
    if (const auto& gauge = run.gauge) {
      execute(insert_gauge, id, gauge->quiet_share, gauge->load, gauge->best_width,
              gauge->gigahertz, gauge->work_seconds);
    }
  }
}

// Returns the run with an id. `ids` are sorted, and in the order of the runs.
RunRecord& run_with(std::int64_t id, const std::vector<std::int64_t>& ids, Results& results) {
  const auto found = std::ranges::lower_bound(ids, id);
  if (found == ids.end() || *found != id) {
    fail("a sample has no run");
  }
  return results.runs[static_cast<std::size_t>(found - ids.begin())];
}

void read_gauge_tables(Database& database, const std::vector<std::int64_t>& ids, Results& results) {
  const auto number = [](const SQLite::Column& column, double most = 1e300) {
    if (const double value = column.getDouble(); value >= 0 && value <= most) {
      return value;
    }
    fail("a value of '{}' is out of range", column.getName());
  };
  for (Statement row(database, "SELECT * FROM gauge"); row.executeStep();) {
    run_with(row.getColumn(0), ids, results).gauge = {
        number(row.getColumn(1), 1), number(row.getColumn(2), 1), number(row.getColumn(3)),
        number(row.getColumn(4)), number(row.getColumn(5))};
  }
  for (Statement row(database, "SELECT * FROM sliced_samples"); row.executeStep();) {
    RunRecord& run = run_with(row.getColumn(0), ids, results);
    const auto& metrics = find_by(results.study.workloads, run.workload, &Workload::name)->metrics;
    const auto metric = static_cast<std::size_t>(
        std::ranges::find(metrics, row.getColumn(1).getString(), &Metric::name) - metrics.begin());
    if (metric >= run.samples.size()) {
      fail("a run of {} has slices of an unknown metric", run.workload);
    }
    run.samples[metric].quiet = number(row.getColumn(2));
    run.samples[metric].shared = number(row.getColumn(3));
  }
}

void check_samples(const Results& results) {
  std::map<std::string, const Workload*> workloads;
  for (const auto& workload : results.study.workloads) {
    workloads[workload.name] = &workload;
    if (!std::ranges::is_sorted(workload.metrics, {}, &Metric::part) ||
        (!workload.metrics.empty() &&
         workload.metrics.back().part >= std::max<std::size_t>(workload.parts.size(), 1))) {
      fail("the rows of {} do not fit its parts", workload.name);
    }
  }
  for (const auto& run : results.runs) {
    const Workload* workload = workloads[run.workload];
    if (!workload ||
        (run.status == Status::ok && run.samples.size() != metrics_of(*workload, run).size())) {
      fail("a run of {} does not have that workload's samples", run.workload);
    }
    for (const Sample& sample : run.samples) {
      if (!std::isfinite(sample.value) || sample.value < 0 ||
          (sample.value == 0 && !workload->is_suite())) {
        fail("a sample has no value above zero");
      }
    }
  }
}

void read_runs(Database& database, int format, Results& results) {
  std::vector<std::int64_t> ids;
  const std::size_t count = database.execAndGet("SELECT count(*) FROM runs").getUInt();
  ids.reserve(count);
  results.runs.reserve(count);
  for (Statement row(database, "SELECT * FROM runs ORDER BY id"); row.executeStep();) {
    ids.push_back(row.getColumn(0));
    results.runs.push_back({.workload = row.getColumn(1).getString(),
                            .variant = row.getColumn(2).getString(),
                            .phase = from_name<Phase>(row.getColumn(3).getText()),
                            .method = from_name<MethodId>(row.getColumn(4).getText()),
                            .round = row.getColumn(5),
                            .round_size = row.getColumn(6),
                            .layout = row.getColumn(7),
                            .status = from_name<Status>(row.getColumn(8).getText()),
                            .wall_seconds = row.getColumn(9),
                            .cpu_seconds = row.getColumn(10),
                            .peak_kib = row.getColumn(11)});
  }
  for (Statement row(database, "SELECT run, value, step FROM samples ORDER BY rowid");
       row.executeStep();) {
    const Sample sample{row.getColumn(1), row.getColumn(2)};
    run_with(row.getColumn(0), ids, results).samples.push_back(sample);
  }
  if (database.tableExists("suite_parts")) {
    for (Statement row(database, "SELECT * FROM suite_parts"); row.executeStep();) {
      run_with(row.getColumn(0), ids, results).part = row.getColumn(1);
    }
  }
  check_samples(results);
  if (format >= first_format_with_gauge) {
    read_gauge_tables(database, ids, results);
  }
  if (format >= first_format_with_plain_runs) {
    for (Statement row(database, "SELECT * FROM plain_loops"); row.executeStep();) {
      run_with(row.getColumn(0), ids, results).loop_seconds = row.getColumn(1);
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

int format_of(Database& database) {
  return database.execAndGet("PRAGMA user_version");
}

Results read_tables(Database& database, int format) {
  Results results;
  for (Statement row(database, "SELECT document, finished FROM study"); row.executeStep();) {
    results.study = read_study(row.getColumn(0).getString(), format);
    results.finished = row.getColumn(1).getInt() != 0;
  }
  check_study(results.study);
  for (Statement row(database, "SELECT document FROM builds"); row.executeStep();) {
    results.set_build(read_build(row.getColumn(0).getString()));
  }
  read_runs(database, format, results);
  for (Statement row(database, "SELECT document FROM explanations"); row.executeStep();) {
    results.explanations.push_back(read_explanation(row.getColumn(0).getString()));
  }
  return results;
}

Results read_from(Database& database, const fs::path& path) {
  int format = 0;
  try {
    const SQLite::Transaction snapshot(database); // a study that is running may add to the file
    format = format_of(database);
    if (format <= result_format) {
      return read_tables(database, format);
    }
  } catch (const std::runtime_error& error) { // an Error, or SQLite's
    fail("{} is damaged ({}); restore it from a copy, or run the study again", path.string(),
         error.what());
  }
  fail("{} has format {}, and this flagcost reads up to format {}; use a newer flagcost",
       path.string(), format, result_format);
}

void require_result_file(const fs::path& path) {
  // This throws with the system's reason if the file cannot be read.
  if (read_file(path, 1).empty()) {
    fail("{} is empty, and so not a flagcost result file; remove it, and run the study anew",
         path.string());
  }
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

void require_free_name(const fs::path& path, std::string_view remedy) {
  if (fs::exists(fs::symlink_status(path))) {
    fail("{} exists, and results are never overwritten; {}", path.string(), remedy);
  }
  if (const auto foreign = foreign_file_beside(path)) {
    fail("{} exists, and SQLite would take it for a part of {} and delete it; choose another name",
         foreign->string(), path.string());
  }
}

Results read_results(const fs::path& path) {
  require_result_file(path);
  const fs::path journal = path.string() + "-journal";
  // If the writer died during a commit, rolling that back changes the file. So it is done to a
  // copy, which is also out of reach of another program's files.
  const bool was_cut_short =
      fs::is_regular_file(journal) && FileLock::try_acquire(path, FileLock::Mode::shared);
  if (was_cut_short || foreign_file_beside(path)) {
    const TemporaryFolder folder;
    write_file(folder / "copy", read_file(path));
    write_file(folder / "copy-journal", was_cut_short ? read_file(journal) : "");
    Database database = open_database(folder / "copy", SQLite::OPEN_READWRITE);
    return read_from(database, path);
  }
  Database database = open_database(path, SQLite::OPEN_READONLY);
  return read_from(database, path);
}

void write_results(const fs::path& path, const Results& results) {
  try {
    const TemporaryFolder folder(fs::absolute(path).parent_path());
    open_file(folder / "new", O_WRONLY | O_CREAT | O_EXCL);
    Database database = open_database(folder / "new", SQLite::OPEN_READWRITE);
    transact(database, [&] {
      database.exec(schema);
      insert_study(database, results.study, results.finished);
      insert_documents(database, "builds", std::views::values(results.builds));
      insert_runs(database, results.study, results.runs);
      insert_documents(database, "explanations", results.explanations);
    });
    fs::rename(folder / "new", path);
  } catch (const std::runtime_error& error) { // an Error, SQLite's or the file system's
    fail("cannot write {}: {}", path.string(), error.what());
  }
}

ResultFile::ResultFile(fs::path path) : _path(std::move(path)) {
  open();
}

void ResultFile::open() {
  if (const auto foreign = foreign_file_beside(_path)) {
    fail("SQLite would take {} for a part of {} and delete it; rename one of them",
         foreign->string(), _path.string());
  }
  _database.reset();
  _lock = FileLock::try_acquire(_path, FileLock::Mode::exclusive);
  if (!_lock) {
    fail("another flagcost is writing {}; wait for it, or end it", _path.string());
  }
  _database = std::make_shared<Database>(open_database(_path, SQLite::OPEN_READWRITE));
}

// All that the file held is in memory too, so nothing is lost if it is deleted while it is open.
void ResultFile::write_anew() {
  try {
    require_free_name(_path, "run the study again under another name");
    open_file(_path, O_WRONLY | O_CREAT | O_EXCL);
    write_results(_path, _results);
  } catch (const Error& error) {
    fail("{} was deleted or moved while the study ran, and cannot be made again: {}",
         _path.string(), error.what());
  }
  Progress().warn(fmt::format("{} was deleted or moved while the study ran, and is written again",
                              _path.string()));
  open();
  _unsaved_builds.clear();
  _unsaved_runs.clear();
}

ResultFile ResultFile::create(const fs::path& path, const Study& study) {
  require_free_name(path, "choose another name");
  open_file(path, O_WRONLY | O_CREAT | O_EXCL); // claims the name
  try {
    write_results(path, {.study = study});
  } catch (const Error& error) {
    fs::remove(path);
    fail("{}. Nothing was measured yet; fix the cause, and give the same command again",
         error.what());
  }
  ResultFile file(path);
  file._results.study = study;
  return file;
}

ResultFile ResultFile::reopen(const fs::path& path) {
  require_result_file(path);
  ResultFile file(path);
  file._results = read_from(*file._database, path);
  file._has_earlier_format = format_of(*file._database) < result_format;
  return file;
}

void ResultFile::commit(const std::function<void()>& changes) {
  const Stopwatch clock;
  int has_moved = 0;
  sqlite3_file_control(_database->getHandle(), "main", SQLITE_FCNTL_HAS_MOVED, &has_moved);
  if (has_moved != 0) {
    write_anew();
  }
  try {
    transact(*_database, [&] {
      if (_has_earlier_format) {
        insert_study(*_database, _results.study, _results.finished);
      }
      insert_documents(*_database, "builds", _unsaved_builds);
      insert_runs(*_database, _results.study, _unsaved_runs);
      changes();
    });
  } catch (const Error& error) {
    fail("cannot write {}: {}. What it held before is safe{}", _path.string(), error.what(),
         _results.finished ? "" : "; fix the cause, then use --resume");
  }
  _has_earlier_format = false;
  _unsaved_builds.clear();
  _unsaved_runs.clear();
  _commit_seconds += clock.seconds();
  _since_commit = {};
}

void ResultFile::save() {
  if (!_unsaved_builds.empty() || !_unsaved_runs.empty()) {
    commit([] {});
  }
}

// Commits may take a fiftieth of the time, but no more than a second of work is ever kept back.
void ResultFile::save_if_due() {
  if (_commit_seconds * 50 <= _open.seconds() || _since_commit.seconds() >= 1) {
    save();
  }
}

void ResultFile::set_study(const Study& study) {
  commit([&] { insert_study(*_database, study, _results.finished); });
  _results.study = study;
}

void ResultFile::set_build(const BuildRecord& build) {
  _results.set_build(build);
  _unsaved_builds.push_back(build);
  save_if_due();
}

void ResultFile::add_run(const RunRecord& run) {
  _results.runs.push_back(run);
  _unsaved_runs.push_back(run);
  save_if_due();
}

void ResultFile::set_explanation(const Explanation& explanation) {
  commit([&] { insert_documents(*_database, "explanations", std::span(&explanation, 1)); });
}

void ResultFile::set_finished(bool finished) {
  commit([&] { _database->exec(fmt::format("UPDATE study SET finished = {:d}", finished)); });
  _results.finished = finished;
}

} // namespace flagcost
