#include "base/support/error.hpp"
#include "helpers/helpers.hpp"
#include "helpers/results.hpp"
#include "measure/stats/rounds.hpp"
#include "results/store/documents.hpp"
#include "results/store/result_file.hpp"

#include <SQLiteCpp/SQLiteCpp.h>

#include <fcntl.h>
#include <random>
#include <sys/file.h>
#include <thread>

namespace flagcost::test {
namespace {

const std::string awkward_name = "x'); DROP TABLE runs; --é";

void write_sample_file(const fs::path& path) {
  ResultFile file = ResultFile::create(path, small_study({"base", awkward_name}));
  file.set_finished(false);
  file.set_build(
      {.workload = "w", .variant = "base", .status = Status::ok, .notes = {"bad \xff byte"}});
  for (unsigned run = 0; run < 5; ++run) { // the third round is cut short
    file.add_run(
        {.workload = "w",
         .variant = run % 2 == 0 ? "base" : awkward_name,
         .round = run / 2,
         .round_size = 2,
         .peak_kib = 7,
         .samples = {{0.1 + run, 0.01, 0.05 * run, 0}},
         .gauge = run == 3 ? std::optional(GaugeRecord{0.25, 0.5, 3.9, 3.4}) : std::nullopt});
  }
  file.save();
}

} // namespace

TEST_CASE("what is stored reads back exactly, and a cut round does not count") {
  const TemporaryFolder folder;
  write_sample_file(folder / "ré sult?.db");
  const Results results = read_results(folder / "ré sult?.db");
  CHECK_FALSE(results.finished);
  REQUIRE(results.runs.size() == 5);
  CHECK(results.runs[3].variant == awkward_name);
  CHECK(results.runs[3].samples.at(0).value == 0.1 + 3);
  CHECK(results.runs[3].peak_kib == 7);
  CHECK(results.runs[3].samples.at(0).quiet == 0.05 * 3);
  CHECK(results.runs[3].gauge.value().load == 0.5);
  CHECK_FALSE(results.runs[4].gauge);
  CHECK(results.build("w", "base").status == Status::ok);
  CHECK(results.build("w", awkward_name).status == Status::missing);
  CHECK(stats::Rounds(results.runs, "w").runs_of("base").size() == 2);
}

TEST_CASE("a file is neither overwritten nor written by two") {
  const TemporaryFolder folder;
  write_sample_file(folder / "r.db");
  CHECK_THROWS_AS(ResultFile::create(folder / "r.db", small_study({"a"})), Error);
  const ResultFile writer = ResultFile::reopen(folder / "r.db");
  CHECK(writer.results().runs.size() == 5);
  CHECK_THROWS_WITH(ResultFile::reopen(folder / "r.db"), Catch::Contains("another flagcost"));
}

TEST_CASE("a run is in the file once a second has passed since the last commit") {
  const TemporaryFolder folder;
  ResultFile file = ResultFile::create(folder / "r.db", small_study({"base"}));
  const RunRecord run{.workload = "w", .variant = "base", .samples = {{1}}};
  for (int count = 0; count < 99; ++count) {
    file.add_run(run);
  }
  std::this_thread::sleep_for(std::chrono::seconds(1));
  file.add_run(run);
  CHECK(read_results(folder / "r.db").runs.size() == 100);
}

TEST_CASE("a writer holds no flock, which on NFS would shut SQLite out") {
  const TemporaryFolder folder;
  const ResultFile writer = ResultFile::create(folder / "r.db", small_study({"base"}));
  CHECK(flock(open_file(folder / "r.db", O_RDWR).get(), LOCK_EX | LOCK_NB) == 0);
  CHECK_THROWS_WITH(ResultFile::reopen(folder / "r.db"), Catch::Contains("another flagcost"));
}

TEST_CASE("a file left in mid-commit is read as of its last commit, and not changed") {
  const TemporaryFolder folder;
  write_sample_file(folder / "live.db");
  SQLite::Database database(folder / "live.db", SQLite::OPEN_READWRITE);
  database.exec("PRAGMA cache_size = 1; BEGIN; DELETE FROM samples; DELETE FROM runs;"
                "CREATE TABLE spill AS SELECT zeroblob(500000);");
  must_run(folder.path(), "cp live.db killed.db; cp live.db-journal killed.db-journal");
  const std::string before = read_file(folder / "killed.db");
  CHECK(read_results(folder / "killed.db").runs.size() == 5);
  CHECK((read_file(folder / "killed.db") == before));
}

TEST_CASE("a damaged file is read or refused, and never crashes the reader") {
  const TemporaryFolder folder;
  write_sample_file(folder / "r.db");
  const std::string whole = read_file(folder / "r.db");
  std::mt19937 random(11);
  int refused = 0;
  for (int i = 0; i < 300; ++i) {
    std::string damaged = whole.substr(0, i % 3 == 0 ? random() % whole.size() + 1 : whole.size());
    for (int flips = 0; flips < 30; ++flips) {
      damaged[random() % damaged.size()] = static_cast<char>(random());
    }
    write_file(folder / "damaged.db", damaged);
    try {
      const Results results = read_results(folder / "damaged.db");
      CHECK(results.runs.size() <= 5);
    } catch (const Error& error) {
      CHECK(contains(error.what(), "damaged.db"));
      ++refused;
    }
  }
  CHECK(refused > 100);
}

TEST_CASE("a record that does not say whose it is counts as damage") {
  CHECK_THROWS_AS(read_build("{}"), Error);
  CHECK_THROWS_AS(read_explanation(R"({"workload": "w"})"), Error);
}

TEST_CASE("a resumed study may measure longer, but nothing else may differ") {
  Study stored = small_study({"base", "v"});
  stored.machine["kernel parameters"] = "none";
  Study current = stored;
  current.settings.max_seconds = 300;
  CHECK(study_differences(stored, current).empty());
  current.machine["kernel parameters"] = "mitigations=off";
  current.variants.back().name = "u";
  CHECK(study_differences(stored, current) ==
        Strings{R"(machine/kernel parameters was "none" and is now "mitigations=off")",
                "variants/u is new", "variants/v is gone"});
  current = stored;
  current.workloads.front().check.whole_stdout = false;
  CHECK(study_differences(stored, current) ==
        Strings{"workloads/w/output_checked was true and is now false"});
}

} // namespace flagcost::test
