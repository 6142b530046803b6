#include "output/studies/formats.hpp"
#include "report/made_up.hpp"

#include <nlohmann/json.hpp>

namespace flagcost::output {
namespace {

Strings metrics_failing(const Results& results, const Budget& budget) {
  return transformed(apply_budget(make_table(results), budget).failures, &Gate::Failure::metric);
}

} // namespace

TEST_CASE("a gate names proven failures first, worst first, and sums up the uncertain") {
  Results results = results_with({"base", "v", "broken"});
  add_workload(results, "w", 60, {1, 1.03, 0});
  slow_down(results, "v", 40, 1.5);
  slow_down(results, "v", 58, 3);
  const Strings details = gate_details(apply_budget(make_table(results), {0.03}));
  REQUIRE(details.size() == 4);
  CHECK_THAT(details[0], Catch::StartsWith("w row58 under v: over budget: +209."));
  CHECK_THAT(details[1], Catch::StartsWith("w row40 under v: over budget: +54."));
  CHECK_THAT(details[2],
             Contains("60 figures have no result (60 under broken)") && Contains("build-fai"));
  CHECK_THAT(details[3],
             Catch::StartsWith("58 figures are too uncertain to tell (58 under v), the high"));
}

TEST_CASE("proven failures that are not listed are counted by variant") {
  Results results = results_with({"base", "mild", "harsh"});
  add_workload(results, "w", 20, {1, 1.2, 2});
  const Strings details = gate_details(apply_budget(make_table(results), {0.03}));
  REQUIRE(details.size() == 11);
  CHECK_THAT(details[9], Contains("under harsh: over budget"));
  CHECK_THAT(details[10], Contains("30 more are over budget (10 under harsh, 20 under mild)"));
}

TEST_CASE("a budget on the mean allows a slow row, but no row without a number") {
  Results results = results_with({"base", "v"});
  add_workload(results, "w", 50, {1, 1});
  slow_down(results, "v", 0, 2); // the mean is +1.4%
  CHECK(metrics_failing(results, {0.03}) == Strings{"row0"});
  CHECK(metrics_failing(results, {0.03, BudgetOn::mean}).empty());
  CHECK(metrics_failing(results, {0.01, BudgetOn::mean}) == Strings{"geometric mean"});

  results.study.variants[1].ablation.role = Role::set;
  Table table = make_table(results);
  CHECK(proposal_fits(table, {0.03, BudgetOn::mean}));
  fail_cell(table, 0, 1, "it crashed");
  CHECK(table.geomeans[1]->ratio == near(1));
  CHECK(apply_budget(table, {0.03, BudgetOn::mean}).failures.at(0).kind == Breach::unmeasured);
  CHECK_FALSE(proposal_fits(table, {0.03, BudgetOn::mean}));
}

TEST_CASE("a budget of size needs both sizes, and no runs") {
  Results results = results_with({"base", "v"});
  add_workload(results, "w", 0, {1, 2});
  results.builds.at({"w", "base"}).code_bytes = 1000;
  CHECK(apply_budget(make_table(results), {.size = 10}).failures.at(0).kind == Breach::unmeasured);
  results.builds.at({"w", "v"}).code_bytes = 1050;
  CHECK(metrics_failing(results, {.size = 0.05}).empty());
  CHECK_FALSE(apply_budget(make_table(results), {.time = 1, .size = 0.05}).passed());

  Table table = make_table(results);
  table.gate = apply_budget(table, {.size = 0.04});
  CHECK(gate_details(*table.gate) == Strings{"w code size under v: over budget: +5.0%"});
  const auto gate = nlohmann::json::parse(to_json(table)).at("gate");
  CHECK(gate.at("budget").is_null());
  CHECK(gate.at("budget_size") == 0.04);
  CHECK(gate.at("failures").at(0).at("kind") == "over");
  CHECK(gate.at("failures").at(0).at("ratio") == 1.05);
}

TEST_CASE("a budget of memory holds the typical run and the largest, within one file") {
  Results results = results_with({"base", "v"});
  add_workload(results, "w", 1, {1, 2});
  const auto kinds = [](const Table& table, double limit) {
    return transformed(apply_budget(table, {.memory = limit}).failures, &Gate::Failure::kind);
  };
  CHECK(kinds(make_table(results), 10) == std::vector{Breach::unmeasured});
  for (RunRecord& run : results.runs) {
    run.peak_kib = (run.variant == "v" ? 11'000 : 10'000) + run.round % 3;
  }
  CHECK(kinds(make_table(results), 0.11).empty());
  CHECK(kinds(make_table(results), 0.09) == std::vector{Breach::over});

  // Only the first file's variant has shared rounds with the table's baseline.
  const Table both =
      combine({make_table(results, "", "a.db"), make_table(results, "", "b.db")}, "");
  CHECK(kinds(both, 0.11) == std::vector{Breach::unmeasured, Breach::unmeasured});

  results.runs.back().peak_kib = 12'000;
  CHECK(kinds(make_table(results), 0.15) == std::vector{Breach::uncertain});
}

} // namespace flagcost::output
