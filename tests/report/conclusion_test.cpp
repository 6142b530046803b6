#include "output/studies/conclusion.hpp"

#include "output/studies/background.hpp"
#include "output/studies/formats.hpp"
#include "report/made_up.hpp"

namespace flagcost::output {
namespace {

// A suite in which `even` costs 2% everywhere, and `spiky` only in a few rows.
Results suite_results(std::size_t rows) {
  Results results = results_with({"base", "even", "spiky", "free"});
  add_workload(results, "suite", rows, {1, 1.02, 1, 1});
  for (std::size_t row = 0; Metric & metric : results.study.workloads[0].metrics) {
    metric.name = fmt::format("BM_Sort<std::vector<int>, {}>/1024/real_time", row++);
  }
  slow_down(results, "spiky", 2, 1.5);
  slow_down(results, "spiky", 4, 3);
  slow_down(results, "spiky", 6, 0.5);
  return results;
}

void check_fits_a_mail(const std::string& brief) {
  INFO(brief);
  CHECK(lines(brief).size() <= 25);
  CHECK(std::ranges::all_of(lines(brief), [](auto& line) { return line.size() <= 72; }));
  CHECK(std::ranges::all_of(brief, [](char c) { return c == '\n' || (c >= ' ' && c <= '~'); }));
}

std::string unwrapped(const std::string& text) {
  return replace_all(replace_all(text, "\n  ", " "), "\n", " ");
}

} // namespace

TEST_CASE("the conclusion gives each variant's cost, its worst rows and its audit") {
  Results results = suite_results(57);
  results.builds.at({"suite", "even"}).coverage = {{{AuditVerdict::full}, "pie"},
                                                   {{AuditVerdict::partial, 999, 1000}, "ibt"},
                                                   {{AuditVerdict::unverifiable}, "zero-init"}};
  const Conclusion conclusion = conclude(make_table(results), {});
  CHECK(conclusion.lead == "Against base (geometric mean of 57 rows, 95% intervals):");
  REQUIRE(conclusion.variants.size() == 3);
  CHECK_THAT(conclusion.variants[0],
             Contains("even costs +2.0% (+1.") && Contains("Worst of 57 clearly slower rows") &&
                 Contains("finds pie in the code, and finds only part of ibt (99%), and cannot "
                          "verify zero-init."));
  CHECK_THAT(
      conclusion.variants[1],
      Contains("2 clearly slower rows: +200.0% in BM_Sort<std::vector<int>, 4>/1024/real_time; "
               "+50.0% in") &&
          Contains("1 row is faster. The audit has no check for it."));
  CHECK_THAT(conclusion.variants[2], Contains("too little to measure. No row stands out."));
}

TEST_CASE("the conclusion opens a posted report, and closes one on a terminal") {
  const Table table = make_table(suite_results(57));
  for (const std::string name : {"table", "markdown", "html"}) {
    const std::string text = formats.at(name).write(table);
    REQUIRE(contains(text, "spiky costs"));
    CHECK((text.find("spiky costs") < text.find("3.00×")) == (name != "table"));
    CHECK(text.find("spiky costs") == text.rfind("spiky costs"));
  }
}

TEST_CASE("the conclusion says which rows its mean lacks, and a note on many rows is given once") {
  Table table = make_table(suite_results(60));
  fail_cell(table, 4, 1, "it crashed");
  for (std::size_t row = 10; row < 50; ++row) {
    fail_cell(table, row, 3, fmt::format("assertion {} failed", row));
    table.subtables[0].rows[row].cells[2].remark = fmt::format("it contradicts 1.{}×", row);
  }
  const Conclusion conclusion = conclude(table, {});
  CHECK_THAT(conclusion.lead, Contains("19 of 60 rows"));
  CHECK_THAT(conclusion.variants[1], Contains("+200.0% in")); // although the mean lacks that row
  CHECK(conclusion.remarks.at(0) ==
        "No number for even in BM_Sort<std::vector<int>, 4>/1024/real_time (run-failed); free in "
        "40 rows (run-failed).");
  const auto notes = filtered(notes_on(table), [](auto& note) { return contains(note, "BM_"); });
  REQUIRE(notes.size() == 3);
  CHECK_THAT(notes[0], Contains("4>/1024/real_time: run-failed: it crashed"));
  CHECK_THAT(notes[1], Contains("spiky: 40 rows, such as") && Contains("contradicts 1.10×"));
  CHECK_THAT(notes[2], Contains("free: 40 rows, such as") && Contains("assertion 10 failed"));
}

TEST_CASE("an ablation concludes with its costly parts, and not with its columns") {
  Results results = results_with({"base", "set", "only-a", "only-b"});
  results.study.variants[1].ablation = {Role::set, {"a", "b"}};
  results.study.variants[2].ablation = {Role::alone, {"a"}};
  results.study.variants[3].ablation = {Role::alone, {"b"}};
  add_workload(results, "w", 1, {1, 1.5, 1, 1.2});
  const Conclusion conclusion = conclude(make_table(results), {});
  CHECK(conclusion.variants.size() == 1);
  CHECK_THAT(conclusion.remarks.at(0),
             Contains("1 costly part of set, measured alone: +20.0% for b.") &&
                 Contains("Together they cost more"));
}

TEST_CASE("a brief fits a mail, however many rows and variants there are") {
  Results suite = suite_results(500);
  suite.study.title = "Résumé " + std::string(100, 'x');
  suite.study.variants[1].flags.compile = Strings(40, "-fa-flag-with-a-long-name");
  suite.study.variants[2].flags.compile = {"-fspiky"};
  suite.study.variants[0].tools.compiler = "gcc 12.2";
  suite.study.workloads[0].check.whole_stdout = false;
  suite.study.machine["cpu"] = "Zen";
  const std::string brief = to_brief(make_table(suite));
  check_fits_a_mail(brief);
  CHECK_THAT(unwrapped(brief), Contains("+200.0% in BM_Sort<std::vector<int>, 4>/1024/real_time") &&
                                   Contains("even adds 40 flags; spiky adds -fspiky") &&
                                   Contains("gcc 12.2; Zen") &&
                                   Contains("the output was not checked"));

  Strings variants;
  std::vector<double> costs;
  for (int i = 0; i < 40; ++i) {
    variants.push_back(fmt::format("variant-{}", i));
    costs.push_back(1 + 0.1 * i);
  }
  Results wide = results_with(variants);
  add_workload(wide, "w", 4, costs);
  slow_down(wide, "variant-1", 0, 20);
  wide.builds.at({"w", "variant-2"}).coverage = {{{AuditVerdict::partial}, "ibt"}};
  check_fits_a_mail(to_brief(make_table(wide)));
  CHECK_THAT(unwrapped(to_brief(make_table(wide))),
             Contains("variant-38 costs +380.0%") && Contains("more variants cost from +20.0%") &&
                 Contains("worst proven +2099.") && Contains("cannot vouch for 1."));
}

TEST_CASE("values are shown in a unit that suits them, and stored in their own") {
  const auto [unit, low, high, shown] = GENERATE(table<std::string, double, double, std::string>({
      {"ns", 1'086'000, 2e6, "1.086 ±0.011 ms"},
      {"ns/op", 999, 2e6, "0.999 ±0.010 us/op"},
      {"s", 0.00431, 0.016, "4.310 ±0.043 ms"},
      {"micros/op", 2500, 3000, "2500 ±25 micros/op"},
      {"B/s", 2.5e9, 3e9, "2.500 ±0.025 GB/s"},
      {"KiB", 20'480, 30'000, "20.00 ±0.20 MiB"},
      {"requests/s", 2.5e6, 3e6, "2.500M ±0.025M requests/s"},
  }));
  const Row row{{"row", unit},
                {{.status = Status::ok, .value = low, .standard_error = low / 100},
                 {.status = Status::ok, .value = high},
                 {.status = Status::timeout}}};
  CHECK(ShownUnit(row).format(row.cells[0]) + " " + ShownUnit(row).name == shown);
}

TEST_CASE("a suite gets one line for each row") {
  Results results = results_with({"base", "v"});
  add_workload(results, "suite", 100, {1e6, 2e6});
  const Strings printed = lines(to_text(make_table(results), {}));
  CHECK(printed.size() < 135);
  CHECK(std::ranges::count_if(printed, [](auto& line) {
          return contains(line, "1.100 s/op") && contains(line, "2.00×");
        }) == 50);
}

} // namespace flagcost::output
