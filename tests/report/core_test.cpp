#include "output/studies/core.hpp"

#include "output/studies/background.hpp"
#include "output/studies/formats.hpp"
#include "report/made_up.hpp"
#include "results/compare/compare.hpp"

#include <nlohmann/json.hpp>

namespace flagcost::output {
namespace {

// A sliced study in which the variant costs 4 on a quiet core and 2 on a shared one.
Results sliced_results(double quiet_share) {
  Results results = results_with({"base", "fenced"});
  add_workload(results, "w", 1, {1, 3});
  results.study.workloads[0].metrics[0].slicing.per_pass = 1;
  for (auto& run : results.runs) {
    const bool is_base = run.variant == "base";
    Sample& sample = run.samples[0];
    sample.quiet = run.round < 12 * quiet_share ? sample.value * (is_base ? 0.75 : 1) : 0;
    sample.shared = sample.value * (is_base ? 1.5 : 1);
    run.gauge = {quiet_share, 1 - quiet_share, 3.9, 3};
  }
  return results;
}

const Cell& fenced_cell(const Table& table) {
  return table.subtables.at(0).rows.at(0).cells.at(1);
}

} // namespace

TEST_CASE("the headline is the quiet core's, and the shared core's stands beside it") {
  const Table table = make_table(sliced_results(0.5));
  const auto cell = nlohmann::json::parse(to_json(table))["rows"][0]["cells"]["fenced"];
  CHECK(cell["core"] == "quiet");
  CHECK(cell["slowdown"].get<double>() == near(4));
  CHECK(cell["by_core"]["quiet"]["ci"] == cell["ci"]);
  CHECK(cell["by_core"]["quiet"]["n"] == 6);
  CHECK(cell["by_core"]["shared"]["slowdown"].get<double>() == near(2));
  CHECK(table.geomeans[1]->ratio == near(4));
  for (const auto* format : {"table", "markdown", "html"}) {
    CHECK_THAT(formats.at(format).write(table), Contains("quiet core") && Contains("50%") &&
                                                    Contains("shared core") && Contains("2.00×"));
  }
  CHECK_THAT(to_csv(table),
             Contains(",core,slowdown_quiet,slowdown_shared,plain\n") && Contains(",quiet,"));
  CHECK_THAT(samples_to_csv(table), Contains(",value,core\n") && Contains(",quiet\n"));
  CHECK_THAT(to_pts(table), Contains("for a quiet core"));
}

TEST_CASE("another state can be asked for") {
  const Results results = sliced_results(0.5);
  CHECK(fenced_cell(make_table(results, "", "", CoreState::shared)).slowdown->ratio == near(2));
  const Table any = make_table(results, "", "", CoreState::mixed);
  CHECK(fenced_cell(any).slowdown->ratio == near(3));
  CHECK(fenced_cell(any).core == CoreState::mixed);
}

TEST_CASE("a table says what was measured if the core was never quiet") {
  const Table table = make_table(sliced_results(0));
  CHECK(fenced_cell(table).core == CoreState::shared);
  CHECK(fenced_cell(table).slowdown->ratio == near(2));
  CHECK_FALSE(fenced_cell(table).by_core.contains(CoreState::quiet));
  CHECK_THAT(core_line(table), Contains("for a shared core") && Contains("100%"));
  CHECK_THAT(join(notes_on(table), " "), Contains("w: the core was too seldom quiet"));
}

TEST_CASE("a quiet core on a busy machine comes with a caution about memory") {
  CHECK_THAT(join(notes_on(make_table(sliced_results(0.5))), " "), Contains("waits for memory"));
  CHECK_THAT(join(notes_on(make_table(sliced_results(1))), " "), !Contains("waits for memory"));
}

TEST_CASE("a table says so if the core has no sibling, its clock moves, or the runs use several") {
  Results results = sliced_results(1);
  results.study.machine["core sibling"] = "none";
  CHECK_THAT(core_line(make_table(results)), Contains("no sibling"));
  CHECK(notes_on_core(make_table(results)).empty());
  for (auto& run : results.runs) {
    run.gauge->gigahertz = run.round < 6 ? 2 : 3;
  }
  CHECK_THAT(join(notes_on_core(make_table(results)), " "), Contains("between 2.00 and 3.00 GHz"));
  results.study.workloads[0].run.cpus = 2;
  CHECK(fenced_cell(make_table(results)).core == CoreState::mixed);
  CHECK_THAT(join(notes_on_core(make_table(results)), " "), Contains("the runs use several"));
}

TEST_CASE("repeated files are pooled state by state, and unlike states are not passed off as one") {
  const Table quiet = make_table(sliced_results(0.5), "", "a.db");
  const Table alike = combine({quiet, make_table(sliced_results(1), "", "b.db")}, "");
  CHECK(fenced_cell(alike).core == CoreState::quiet);
  Results never_quiet = sliced_results(0);
  Results sometimes = sliced_results(0.5);
  never_quiet.study.label = sometimes.study.label = "boot";
  const Table unlike =
      combine({make_table(sometimes, "", "a.db"), make_table(never_quiet, "", "b.db")}, "");
  CHECK(fenced_cell(unlike).core == CoreState::mixed);
  CHECK(fenced_cell(unlike).by_core.at(CoreState::quiet).slowdown.ratio == near(4));
  CHECK(fenced_cell(unlike).by_core.at(CoreState::shared).slowdown.ratio == near(2));
}

TEST_CASE("files are compared in a state that both have, and two kinds of core are not pooled") {
  Results one = sliced_results(0.5);
  Results other = sliced_results(0);
  one.study.label = "one";
  other.study.label = "other";
  const Table table = combine({make_table(one, "", "a.db"), make_table(other, "", "b.db")}, "");
  const Cell& across = table.subtables.at(0).rows.at(0).cells.at(2);
  CHECK(across.core == CoreState::shared);
  CHECK(across.slowdown->ratio == near(1));

  other.study.label = "one";
  one.study.machine = {{"cpu", "Hybrid"}, {"core type", "performance"}};
  other.study.machine = {{"cpu", "Hybrid"}, {"core type", "efficiency"}};
  CHECK(combine({make_table(one, "", "a.db"), make_table(other, "", "b.db")}, "").columns.size() ==
        4);
}

TEST_CASE("a quiet core's file against a shared one's gives no verdict on what a sibling can do") {
  Results quiet = sliced_results(1);
  for (auto& run : quiet.runs) {
    run.samples[0].shared = 0;
  }
  Results shared = sliced_results(0);
  quiet.study.label = "quiet";
  shared.study.label = "shared";
  const Table table = combine({make_table(quiet, "", "a.db"), make_table(shared, "", "b.db")}, "");
  const Cell& across = table.subtables.at(0).rows.at(0).cells.at(2);
  CHECK(across.slowdown->ratio == near(2));
  CHECK(across.slowdown->verdict == stats::Verdict::unresolved);
}

TEST_CASE("results without a gauge claim no state") {
  Results results = results_with({"base", "fenced"});
  add_workload(results, "w", 1, {1, 3});
  CHECK_FALSE(fenced_cell(make_table(results)).core);
  CHECK(core_line(make_table(results)).empty());
}

} // namespace flagcost::output
