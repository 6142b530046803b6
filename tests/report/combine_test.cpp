#include "output/studies/background.hpp"
#include "output/studies/formats.hpp"
#include "report/made_up.hpp"
#include "results/compare/compare.hpp"
#include "results/compare/warnings.hpp"

#include <random>

namespace flagcost::output {
namespace {

Table file_table(const std::string& file, const std::string& label, double cost,
                 const Facts& machine = {}, const Strings& workloads = {"w"}) {
  Results results = results_with({"baseline"});
  results.study.label = label;
  results.study.machine = machine;
  for (const auto& name : workloads) {
    add_workload(results, name, 2, {cost});
  }
  return make_table(results, "", file);
}

Strings names_in(const Table& table) {
  Strings names;
  for (const auto& variant : table.study.variants) {
    names.push_back(variant.name + " < " + variant.baseline);
  }
  return names;
}

} // namespace

TEST_CASE("each machine is compared with its own baseline") {
  std::vector<Table> tables;
  for (const auto& [label, factor] : {std::pair{"on", 1.0}, {"off", 0.5}}) {
    tables.push_back(
        file_table("a", label, 2 * factor,
                   {{"cpu", "AMD EPYC 7763 64-Core Processor (family 25)"}, {"kernel", "6.1"}}));
    tables.push_back(
        file_table("b", label, 9 * factor * factor,
                   {{"cpu", "Intel(R) Xeon(R) Gold 6338 CPU @ 2.00GHz"}, {"kernel", "6.1"}}));
  }
  const Table table = combine(tables, "off");
  CHECK(names_in(table) == Strings{"AMD EPYC 7763: off < AMD EPYC 7763: off",
                                   "AMD EPYC 7763: on < AMD EPYC 7763: off",
                                   "Intel Xeon Gold 6338: off < Intel Xeon Gold 6338: off",
                                   "Intel Xeon Gold 6338: on < Intel Xeon Gold 6338: off"});
  CHECK(table.geomeans[1]->ratio == near(2));
  CHECK(table.geomeans[3]->ratio == near(4));
  CHECK(table.study.machine == Facts{{"kernel", "6.1"}});
  CHECK(table.warnings.empty());
  CHECK_THAT(join(notes_on(table), " "), Contains("leave out boot-to-boot"));
  CHECK_THROWS_WITH(combine(tables, "of"), Contains("'of'"));
}

TEST_CASE("a row that a file lacks stays visible, and fails only a gate") {
  const Table table = combine({file_table("a.db", "", 1, {}, {"both", "first"}),
                               file_table("b.db", "", 2, {}, {"second", "both"})},
                              "");
  CHECK(names_in(table) == Strings{"a < a", "b < a"});
  CHECK_THAT(table.subtables[1].rows[0].cells[1].reason, Contains("b.db has no"));
  CHECK(table.subtables[2].rows[0].cells[1].status == Status::ok);
  CHECK_FALSE(table.subtables[2].rows[0].cells[1].slowdown);
  CHECK(table.geomean_rows == 2);
  CHECK_THAT(to_text(table, {}), Contains("missing") && Contains("no baseline"));
  CHECK_FALSE(has_failed_cell(table));
  Table gated = table;
  gated.gate = apply_budget(table, {100});
  CHECK(has_failed_cell(gated));
  CHECK_FALSE(gated.gate->passed());
}

TEST_CASE("intervals from repeated labels hold the truth when boots differ") {
  const auto [firsts, seconds] = GENERATE(table<int, int>({{3, 3}, {5, 1}, {2, 4}}));
  std::mt19937 random(7);
  std::lognormal_distribution<double> boot(0, 0.2);
  constexpr int tries = 300;
  int held = 0;
  for (int attempt = 0; attempt < tries; ++attempt) {
    std::vector<Table> tables;
    tables.reserve(6);
    for (int i = 0; i < firsts + seconds; ++i) {
      tables.push_back(file_table(std::to_string(i), i < firsts ? "a" : "b",
                                  boot(random) * (i < firsts ? 1 : 1.1), {}, {"v", "w", "x", "y"}));
    }
    const auto [low, high] = *combine(tables, "").geomeans[1]->interval;
    held += low <= 1.1 && 1.1 <= high ? 1 : 0;
  }
  CHECK(held >= tries * 0.93);
}

TEST_CASE("a variant whose cost differs between the files of a label gets a wide interval") {
  std::vector<Table> tables;
  for (const double cost : {1.0, 1.3, 0.9}) {
    Results results = results_with({"base", "v"});
    results.study.label = "same";
    add_workload(results, "w", 1, {1, cost});
    tables.push_back(make_table(results));
  }
  const Table table = combine(tables, "");
  CHECK(table.geomeans[1]->ratio == near(std::cbrt(1.3 * 0.9)));
  CHECK(table.geomeans[1]->interval->second > 1.3);
  CHECK(table.subtables[0].rows[0].cells[1].basis == Basis::repeated);
}

TEST_CASE("machines share a baseline setting in whatever order the files come") {
  const Table table =
      combine({file_table("", "A: on", 2), file_table("", "A: off", 1), file_table("", "B: off", 1),
               file_table("", "B: on", 2), file_table("", "C: odd", 1)},
              "");
  CHECK(table.geomeans[1]->ratio == near(0.5));
  CHECK(table.geomeans[3]->ratio == near(0.5));
  CHECK(table.warnings == Strings{"C: the baseline is odd, while that of A is on"});
}

TEST_CASE("labels explain what they name, and what follows from it") {
  const Facts plain{{"kernel", "6.1.0-28"},
                    {"kernel parameters", "none"},
                    {"smt", "on"},
                    {"governor", "performance"},
                    {"vulnerability retbleed", "Mitigation: IBRS"}};
  const auto left = [&](const std::string& label, Facts facts) {
    facts.insert(plain.begin(), plain.end());
    return unexplained_facts({"default", plain}, {label, facts});
  };
  const Facts off{{"kernel parameters", "mitigations=off"},
                  {"vulnerability retbleed", "Vulnerable"}};
  CHECK(left("mitigations=off", off).empty());
  CHECK(left("off", off).empty());
  CHECK(left("tuesday", off) == Strings{"kernel parameters", "vulnerability retbleed"});
  CHECK(left("mitigations=off", {{"kernel parameters", "mitigations=off nosmt"}, {"smt", "off"}}) ==
        Strings{"kernel parameters", "smt"});
  CHECK(left("linux 6.12", {{"kernel", "6.12.9"}, {"governor", "powersave"}}) ==
        Strings{"governor"});
  CHECK_THAT(
      combine({file_table("1", "same", 1, plain), file_table("2", "same", 1, {{"kernel", "6.2"}})},
              "")
          .warnings.at(0),
      Contains("kernel"));
}

TEST_CASE("filters and sorting change the table and its mean") {
  Results results = results_with({"base", "a", "b"});
  add_workload(results, "mild", 2, {1, 1.1, 1.1});
  add_workload(results, "gain", 1, {1, 0.25, 1});
  add_workload(results, "loss", 1, {1, 2, 1});
  Table table = make_table(results);
  select(table,
         {.workloads = {"mild", "gain"}, .columns = {"a"}, .rows = "row0", .by_impact = true});
  CHECK(names_in(table) == Strings{"base < base", "a < base"});
  CHECK(table.subtables.front().workload.name == "gain");
  CHECK(table.count_rows() == 2);
  CHECK(table.geomeans[1]->ratio == near(std::sqrt(1.1 * 0.25)));
  CHECK_THROWS_WITH(select(table, {.workloads = {"gian"}}), Contains("'gain'"));
}

} // namespace flagcost::output
