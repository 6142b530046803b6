#include "output/studies/conclusion.hpp"
#include "output/studies/formats.hpp"
#include "report/made_up.hpp"
#include "results/compare/compare.hpp"
#include "results/compare/wording.hpp"

namespace flagcost::output {

TEST_CASE("a slowdown is above one whichever way the metric points") {
  Results results = results_with({"base", "slow", "alike"});
  add_workload(results, "w", 2, {1, 2, 1});
  for (const Table table = make_table(results); const auto& row : table.subtables[0].rows) {
    CHECK(row.cells[1].slowdown->ratio == near(2));
    CHECK(row.cells[1].slowdown->verdict == stats::Verdict::slower);
    CHECK(row.cells[2].slowdown->verdict == stats::Verdict::same);
  }
  const Table rebased = make_table(results, "slow");
  CHECK(rebased.study.variants[1].name == "base");
  CHECK(rebased.geomeans[1]->ratio == near(0.5));
}

TEST_CASE("the geometric mean weighs workloads equally, over the rows that all columns have") {
  Results results = results_with({"base", "a", "b", "never"});
  add_workload(results, "many rows", 6, {1, 4, 2, 0});
  add_workload(results, "one row", 1, {1, 1, 8, 0});
  add_workload(results, "gap", 2, {1, 100, 0, 0});
  const Table table = make_table(results);
  CHECK(table.geomean_rows == 7);
  CHECK(table.geomeans[1]->ratio == near(2));
  CHECK(table.geomeans[2]->ratio == near(4));
  CHECK_FALSE(table.geomeans[3]);
  CHECK(has_failed_cell(table));
}

TEST_CASE("variants that never shared a round are compared through the baseline") {
  Results results = results_with({"base", "a", "b"});
  add_workload(results, "w", 1, {1, 2, 6});
  for (const RunRecord& run : std::exchange(results.runs, {})) {
    if (run.variant != (run.round % 2 == 0 ? "a" : "b")) {
      results.runs.emplace_back(run).round_size = 2;
    }
  }
  const Slowdown found = *make_table(results, "a").subtables[0].rows[0].cells[2].slowdown;
  CHECK(found.ratio == near(3));
  CHECK(found.interval->first < 3);
  CHECK(found.interval->second > 3);
}

TEST_CASE("samples of a variant that later failed give no number") {
  Results results = results_with({"base", "v"});
  add_workload(results, "w", 1, {1, 0.5});
  results.builds.at({"w", "v"}).status = Status::wrong_output;
  const Table table = make_table(results);
  CHECK_FALSE(contains(to_text(table, {}), "0.5"));
  CHECK(contains(to_text(table, {}), "v: wrong-output: why"));
  CHECK_FALSE(table.geomeans[1]);
}

TEST_CASE("the budget tells too much from too uncertain") {
  Results results = results_with({"base", "v"});
  add_workload(results, "w", 1, {1, 1.03});
  const Table table = make_table(results);
  CHECK(apply_budget(table, {0.05}).passed());
  CHECK_THAT(apply_budget(table, {0.03}).failures.at(0).reason, Contains("too uncertain"));
  CHECK_THAT(apply_budget(table, {0.01}).failures.at(0).reason, Contains("over budget"));
}

TEST_CASE("beside an ablation's proposal, the user's own variants must fit too") {
  Results results = results_with({"base", "mine", "set", "part", "subset"});
  results.study.variants[2].ablation.role = Role::set;
  results.study.variants[3].ablation.role = Role::alone;
  results.study.variants[4].ablation.role = Role::subset;
  add_workload(results, "w", 1, {1, 2, 1.5, 1.4, 1.01});
  const auto failed = [&] {
    return transformed(apply_budget(make_table(results), {0.03}).failures, &Gate::Failure::variant);
  };
  CHECK(failed() == Strings{"mine"});
  CHECK(proposal_fits(make_table(results), {0.03}));
  CHECK_FALSE(proposal_fits(make_table(results), {0.005}));
  results.builds.at({"w", "part"}).status = Status::run_failed;
  CHECK(failed() == Strings{"mine", "part"});
}

TEST_CASE("CPU time is given where it parts from wall time, and gated on several cores") {
  const auto [cpus, cpu_cost, is_given, passes] =
      GENERATE(table<unsigned, double, bool, bool>({{2, 1.18, true, false},
                                                    {2, 1.01, false, true},
                                                    {2, 0.8, true, true},
                                                    {1, 1.18, true, true}}));
  INFO(cpus << " cores, " << cpu_cost);
  Results results = results_with({"base", "v"});
  add_workload(results, "w", 1, {1, 1});
  results.study.workloads[0].run.cpus = cpus;
  for (auto& run : results.runs) {
    run.cpu_seconds = run.samples[0].value * (run.variant == "v" ? cpu_cost : 1);
  }
  const Table made = make_table(results);
  const auto& cpu = made.subtables[0].builds[1].cpu_slowdown;
  CHECK(cpu.value_or(Slowdown{}).ratio == near(is_given ? cpu_cost : 1));
  CHECK(contains(to_text(made, {}), "  CPU time") == is_given);
  CHECK(contains(to_markdown(made), "CPU time parts") == is_given);
  CHECK(apply_budget(made, {0.03}).passed() == passes);
}

TEST_CASE("every format gives the gate's verdict before any result, but a terminal after all") {
  Results results = results_with({"base", "<v>"});
  add_workload(results, "load", 12, {1, 1.2});
  Table table = make_table(results);
  const auto [budget, verdict] =
      GENERATE(Catch::Generators::table<double, std::string>({{0.03, "failed"}, {0.3, "passed"}}));
  CHECK_FALSE(contains(to_json(table), "gate"));
  table.gate = apply_budget(table, {budget});
  for (const std::string name : {"table", "markdown", "html", "svg", "pts"}) {
    INFO(name);
    const std::string text = formats.at(name).write(table);
    REQUIRE(contains(text, "Gate " + verdict));
    CHECK((text.find("Gate " + verdict) < text.find(name == "pts" ? "<Result>" : "1.20×")) ==
          (name != "table"));
    CHECK(contains(text, "2 more are over budget") == !table.gate->passed());
    CHECK(contains(text, "<v>") == (name == "table"));
  }
  CHECK_THAT(to_json(table), Catch::StartsWith("{\n  \"format\": 1,\n  \"gate\": {"));
  for (const std::string& csv : {to_csv(table), samples_to_csv(table)}) {
    CHECK(lines(csv).front().ends_with(",gate"));
    CHECK(lines(csv).back().ends_with("," + verdict));
  }
}

TEST_CASE("six columns stand side by side in 100, and more go on below") {
  Results results =
      results_with({"baseline", "lvi-branch", "lvi-ret", "lvi-load", "lvi-all", "retpoline"});
  add_workload(results, "coremark-like", 2, {1, 1.02, 1.4, 11, 12, 1.2});
  for (const auto& [width, panels] : {std::pair{100U, 1}, {60U, 2}}) {
    const Strings printed = lines(to_text(make_table(results), {.width = width}));
    CHECK(std::ranges::count_if(
              printed, [](auto& line) { return line.starts_with("geometric"); }) == panels);
    for (const auto& line : printed) {
      CHECK(display_width(line) <= width);
    }
  }
  CHECK(contains(to_text(make_table(results), {.colour = true}), "\x1b[31m1.40×"));
}

TEST_CASE(
    "a row that may differ by chance gets no colour, and is neither the worst nor over budget") {
  const auto table_with = [](std::size_t rows) {
    Results results = results_with({"base", "other"});
    add_workload(results, "w", rows, {1, 1.0014});
    Table table = make_table(results);
    table.gate = apply_budget(table, {0});
    return table;
  };
  for (const auto& [rows, is_sure] : {std::pair{1U, true}, {500U, false}}) {
    const Table table = table_with(rows);
    const Slowdown& slowdown = table.subtables.at(0).rows.at(0).cells.at(1).slowdown.value();
    CHECK(slowdown.verdict == stats::Verdict::slower);
    CHECK(stands_out(slowdown) == is_sure);
    CHECK(verdict_mark(slowdown) == (is_sure ? "" : " ~"));
    CHECK(contains(conclude(table, {}).variants.at(0), "No row stands out") != is_sure);
    CHECK(table.gate->failures.at(0).reason.starts_with(is_sure ? "over budget" : "too uncertain"));
  }
}

TEST_CASE("rounding never flatters a number") {
  CHECK(format_value(3.34219, 0.0212) == "3.342 ±0.021");
  CHECK(format_value(155734.9, 312.2) == "155735 ±312");
  CHECK(format_value(2902781, 12000) == "2.903M ±0.012M");
  CHECK(format_value(0.0012345, 1e-9) == "0.00123 ±0.00001");
  CHECK(format_slowdown({1.46, {{1.4431, 1.4771}}}) == "1.46× ±1.2%");
  CHECK(format_slowdown({1.02, {{1.0199, 1.0201}}}) == "1.020× ±0.1%");
  CHECK(format_slowdown({1.02, std::nullopt}) == "1.020×");
  CHECK(format_slowdown({9.63, {{4.696, 19.741}}}) == "9.63× (4.69–19.75)");
  CHECK(format_coverage({AuditVerdict::partial, 9999, 10000}) == "partial 99%");
}

TEST_CASE("a note says if a value is from another method than its baseline's, and far from it") {
  Results results = results_with({"base", "paused", "plain"});
  add_workload(results, "w", 1, {1, 1, 1});
  std::vector<RunRecord> runs;
  for (RunRecord run : results.runs) {
    run.round_size = 2;
    run.method = MethodId::alternate;
    append(runs, run.variant == "paused" ? std::vector<RunRecord>() : std::vector{run});
    run.method = MethodId::lockstep;
    run.round += 100;
    run.samples.front().value *= 1.5;
    append(runs, run.variant == "plain" ? std::vector<RunRecord>() : std::vector{run});
  }
  results.runs = runs;
  CHECK_THAT(join(notes_on(make_table(results)), "\n"),
             Contains("paused: the value is from another method") && !Contains("plain"));
}

TEST_CASE("CSV marks the cells whose core another process used") {
  Results results = results_with({"base", "slow"});
  add_workload(results, "w", 1, {1, 2});
  CHECK_THAT(to_csv(make_table(results)), !Contains("other_work"));
  results.builds.at({"w", "slow"}).core_was_taken = true;
  const Strings rows = lines(to_csv(make_table(results)));
  CHECK(rows.at(0).ends_with(",other_work"));
  CHECK(rows.at(2).ends_with(",true"));
}

} // namespace flagcost::output
