#include "helpers/helpers.hpp"
#include "results/store/documents.hpp"
#include "results/store/result_file.hpp"

#include <SQLiteCpp/SQLiteCpp.h>

#include <nlohmann/json.hpp>

#include <set>

namespace flagcost::test {
namespace {

using Json = nlohmann::json;

fs::path format_1(const std::string& name) {
  return source_root() / "tests/fixtures/format-1" / (name + ".db");
}

std::vector<Json> documents_in(const fs::path& file, const char* query) {
  std::vector<Json> documents;
  const SQLite::Database database(file);
  for (SQLite::Statement row(database, query); row.executeStep();) {
    documents.push_back(Json::parse(row.getColumn(0).getText()));
  }
  return documents;
}

// Collects every line of text in a document, wherever it stands.
void collect_text(const Json& json, std::set<std::string>& found) {
  if (json.is_structured()) {
    for (const auto& [key, value] : json.items()) {
      const bool is_json_text = key == "definition" && !value.get<std::string>().empty();
      collect_text(is_json_text ? Json::parse(value.get<std::string>()) : value, found);
    }
  } else if (json.is_string()) {
    std::ranges::copy(lines(json.get<std::string>()), std::inserter(found, found.end()));
  }
}

} // namespace

TEST_CASE("a file of format 1 opens whole") {
  const fs::path file = format_1(GENERATE("study", "ablation", "layouts", "explanation", "shard",
                                          "merged", "prebuilt", "interrupted"));
  INFO(file);
  const Results results = read_results(file);

  std::set<std::string> stored;
  std::set<std::string> read;
  collect_text(documents_in(file, "SELECT document FROM study").at(0), stored);
  collect_text(Json::parse(to_document(results.study)), read);
  Strings lost;
  std::ranges::set_difference(stored, read, std::back_inserter(lost));
  INFO(join(lost, ", "));
  CHECK(lost.empty());

  // A patch that only adds turns a stored document into the one that was read.
  const auto check_kept = [](const Json& was, const std::string& is) {
    for (const Json& change : Json::diff(was, Json::parse(is))) {
      INFO(change.dump());
      CHECK(change.at("op") == "add");
    }
  };
  const std::vector<Json> builds = documents_in(file, "SELECT document FROM builds");
  CHECK(results.builds.size() == builds.size());
  for (const Json& build : builds) {
    check_kept(build, to_document(results.build(build.at("workload"), build.at("variant"))));
  }
  const std::vector<Json> explanations = documents_in(file, "SELECT document FROM explanations");
  REQUIRE(results.explanations.size() == explanations.size());
  for (std::size_t index = 0; index < explanations.size(); ++index) {
    check_kept(explanations[index], to_document(results.explanations[index]));
  }
  CHECK(results.runs.size() == documents_in(file, "SELECT id FROM runs").size());
}

TEST_CASE("the fields of format 1 arrive where they belong") {
  const Study study = read_results(format_1("study")).study;
  const Workload& workload = study.workloads.back();
  CHECK(workload.source.path.filename() == "app");
  CHECK(workload.build.script == "cc app.c -o app");
  CHECK(workload.build.test == "test -x app");
  CHECK(workload.run.input == "echo $count >count");
  CHECK(workload.run.setup == R"(cp "$INPUT/count" .)");
  CHECK(workload.run.script == R"sh("$BUILD/app" "$(cat count)")sh");
  CHECK(workload.check.script == "cat count");
  CHECK(workload.parameters.at(0).values == Strings{"6000000"});
  CHECK(workload.metrics.at(0).better == Better::lower);
  CHECK(workload.metrics.at(1).better == Better::higher);
  CHECK(workload.metrics.at(1).cpu_clock);
  CHECK(workload.provenance.source == "folder app");

  const Variant& thunks = study.variant("retpoline-lfence");
  CHECK(thunks.tools.compiler_path.filename() == "gcc");
  CHECK(thunks.flags.link_sources.at(0).path == "lfence-thunks.S");
  CHECK(contains(thunks.flags.link_sources.at(0).text, "__x86_indirect_thunk_"));

  CHECK(read_results(format_1("prebuilt")).study.workloads.at(0).run.in_build_folder);
  CHECK(read_results(format_1("ablation")).study.variant("subset-1").ablation ==
        AblationRole{Role::subset, {"-fstack-protector-strong", "-fno-omit-frame-pointer"}});
}

TEST_CASE("a file of format 1 is migrated by its first change, and not before") {
  const TemporaryFolder folder;
  const std::string original = read_file(format_1("explanation"));
  write_file(folder / "r.db", original);
  const Results before = read_results(folder / "r.db");
  {
    ResultFile file = ResultFile::reopen(folder / "r.db");
    CHECK((read_file(folder / "r.db") == original));
    file.set_explanation({.workload = "w", .variant = "v"});
  }
  CHECK(documents_in(folder / "r.db", "PRAGMA user_version").at(0) == result_format);
  const Results after = read_results(folder / "r.db");
  CHECK(to_document(after.study) == to_document(before.study));
  CHECK(after.finished);
  CHECK(after.runs.size() == before.runs.size());
  CHECK(after.explanations.size() == 2);
}

TEST_CASE("a document may lack fields, and may have unknown ones") {
  const Study study = read_study(
      R"({"later": 1, "settings": {"runs": 4}, "variants": [{"name": "a", "flags": {"later": []}}]})",
      result_format);
  CHECK(study.settings.runs == 4);
  CHECK(study.settings.precision == 0.01);
  CHECK(study.variants.at(0).name == "a");
  CHECK(read_build(R"({"workload": "w", "variant": "a"})").status == Status::missing);
  CHECK_THROWS_WITH(read_build(R"({"workload": "w", "variant": "a", "status": "splendid"})"),
                    Catch::Contains("splendid"));
}

} // namespace flagcost::test
