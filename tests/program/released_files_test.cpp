#include "base/support/shell_words.hpp"
#include "program/sandbox.hpp"
#include "results/store/result_file.hpp"

#include <SQLiteCpp/SQLiteCpp.h>

namespace flagcost::test {
namespace {

fs::path fixtures() {
  return source_root() / "tests/fixtures";
}

// Later versions may add fields, and notes and warnings, and may word those differently.
void check_same_report(const Json& released, const Json& now) {
  for (const Json& change : Json::diff(released, now)) {
    const std::string path = change.at("path");
    const bool is_new_field = change.at("op") == "add" && !path.ends_with("/-");
    const bool is_reworded = change.at("op") != "remove" &&
                             (path.starts_with("/notes/") || path.starts_with("/warnings/"));
    INFO(change.dump());
    CHECK((is_new_field || is_reworded));
  }
}

// The interrupted study as if this machine and its tools had started it.
void write_resumable_fixture(const Sandbox& box) {
  fs::copy(fixtures() / "project", box / ".",
           fs::copy_options::recursive | fs::copy_options::overwrite_existing);
  box.run("study.toml -o here.db").exits(0);
  const Study here = read_results(box / "here.db").study;
  fs::copy(fixtures() / "format-1/interrupted.db", box / "r.db");
  SQLite::Database database(box / "r.db", SQLite::OPEN_READWRITE);
  Json study = Json::parse(database.execAndGet("SELECT document FROM study").getText());
  study["machine"] = here.machine;
  study["program_version"] = "0.0.1";
  for (Json& variant : study.at("variants")) {
    const Tools& tools = here.variants.front().tools;
    variant.update(
        {{"compiler", tools.compiler}, {"assembler", tools.assembler}, {"linker", tools.linker}});
  }
  SQLite::Statement update(database, "UPDATE study SET document = ?");
  update.bind(1, study.dump());
  update.exec();
}

} // namespace

TEST_CASE("every released result file gives its released report, and reading leaves it unchanged") {
  const Sandbox box;
  std::size_t checked = 0;
  for (fs::path file : files_below(fixtures())) {
    if (file.extension() != ".db") {
      continue;
    }
    INFO(file);
    const std::string content = read_file(file);
    const std::string name = file.filename().string();
    box.write(name, content);
    const auto report = [&](const std::string& format) {
      const Reply reply = box.sh(fmt::format("flagcost report {} --format {}", name, format));
      INFO(reply.err);
      CHECK((reply.status == 0 || reply.status == 3));
      return reply.out;
    };
    const auto released = [&](const char* ending) {
      return read_file(fs::path(file).replace_extension(ending));
    };
    check_same_report(Json::parse(released("json")), Json::parse(report("json")));
    CHECK(report("csv") == released("csv"));
    CHECK(report("csv --samples") == released("samples.csv"));
    for (const auto* format : {"table", "brief", "markdown", "html", "svg", "pts"}) {
      CHECK_THAT(report(format),
                 Contains(Json::parse(released("json")).at("baseline").get<std::string>()));
    }
    CHECK((read_file(box / name) == content));

    // Merging one file writes all of it again, in the current format.
    if (name != "shard.db") {
      box.sh(fmt::format("flagcost merge {0} -o new-{0}; mv new-{0} {0}", name)).exits(0);
      CHECK(report("csv") == released("csv"));
    }
    ++checked;
  }
  CHECK(checked >= 27);
}

TEST_CASE("a released explanation is shown in the report") {
  const Json released = Json::parse(read_file(fixtures() / "format-1/explanation.explain.json"));
  const Json& site = released.at("functions").at(0).at("sites").at(0);
  const std::string page = Sandbox()
                               .sh("flagcost report --format html " +
                                   quote_word((fixtures() / "format-1/explanation.db").string()))
                               .exits(0)
                               .out;
  CHECK_THAT(page, Contains(fmt::format("{:.1f}%", site.at("share").get<double>() * 100)) &&
                       Contains(fmt::format("app.c:{}", site.at("line").get<int>())));
}

TEST_CASE("a released study that was interrupted can be resumed and explained") {
  const Sandbox box;
  write_resumable_fixture(box);
  const Json earlier =
      box.sh("flagcost report r.db --format json").exits(3).cell("heavier").at("samples");

  const std::string unresumed = read_file(box / "r.db");
  CHECK_THAT(box.sh("flagcost run --resume -o r.db --label other").exits(2).err, Contains("label"));
  CHECK((read_file(box / "r.db") == unresumed));

  const Reply resumed = box.sh("flagcost run --resume -o r.db --runs 9 --format json").exits(0);
  const Json samples = resumed.cell("heavier").at("samples");
  REQUIRE(samples.size() == 9);
  CHECK(std::equal(earlier.begin(), earlier.end(), samples.begin()));
  CHECK(resumed.cell("heavier", 2).at("n") == 9);

  // This builds and runs the workload from the definition that the released version stored.
  fs::copy(fixtures() / "format-1/study.db", box / "study.db");
  const Json explanation =
      box.sh("flagcost explain study.db -w calls:count=6000000 -v retpoline-lfence "
             "--cache cache --max-time 1s --format json")
          .exits(0)
          .json();
  CHECK_THAT(explanation.at("functions").dump(), Contains("function-pointer"));
}

} // namespace flagcost::test
