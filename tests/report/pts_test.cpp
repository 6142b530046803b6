#include "base/support/error.hpp"
#include "output/studies/background.hpp"
#include "output/studies/formats.hpp"
#include "report/made_up.hpp"
#include "results/compare/compare.hpp"

#include <random>

namespace flagcost::output {
namespace {

std::string entry(const std::string& system, const std::string& value,
                  const std::string& samples = "", const std::string& json = "") {
  return fmt::format("<Entry><Identifier>{}</Identifier>\n<Value>{}</Value><RawString>{}</"
                     "RawString><JSON>{}</JSON></Entry>\n",
                     system, value, samples, json);
}

std::string result(const std::string& title, const std::string& entries,
                   const std::string& direction = "LIB", const std::string& display = "BAR_GRAPH") {
  return fmt::format(
      "<Result><Identifier>pts/t-1.2.3</Identifier><Title>{}</Title><Description>Größe "
      "1</Description><Scale>Seconds</Scale>"
      "<Proportion>{}</Proportion><DisplayFormat>{}</DisplayFormat><Data>{}</Data></Result>\n",
      title, direction, display, entries);
}

std::string composite(const std::string& results, const Strings& systems = {"new", "old"}) {
  std::string text = "<?xml version=\"1.0\"?>\n<PhoronixTestSuite>\n";
  for (const auto& system : systems) {
    text += fmt::format(
        R"(<System><Identifier>{0}</Identifier><Hardware>Processor: Z80 (1 Core, no cache), Memory: 64kB</Hardware><JSON>{{"security":"mds: Vulnerable: {0} + l1tf: Not affected"}}</JSON></System>)",
        system);
  }
  return text + results + "</PhoronixTestSuite>\n";
}

Table load_text(const std::string& text, const std::string& baseline = "") {
  const TemporaryFolder folder;
  write_file(folder / "composite.xml", text);
  return load_table({folder.path().string()}, baseline);
}

const std::string two_systems =
    entry("new", "12", "11:12:13") + entry("old", "10.0", "9.9:10.0:10.1");

void check_same_numbers(const Table& read, const Table& written) {
  REQUIRE(read.count_rows() == written.count_rows());
  const auto numbers = [](const Table& table) { // up to the basis
    Strings all;
    for (const auto& line : lines(to_csv(table))) {
      const Strings fields = split(line, ',');
      all.push_back(join({fields.begin(), fields.begin() + 17}, ","));
    }
    return all;
  };
  CHECK(numbers(read) == numbers(written));
  CHECK(samples_to_csv(read) == samples_to_csv(written));
  CHECK(read.geomeans[1]->interval == written.geomeans[1]->interval);
}

} // namespace

TEST_CASE("a composite.xml gives its Values, with intervals from its samples") {
  const Table table =
      load_text(composite(result("Low", two_systems) + result("High", two_systems, "HIB")), "old");
  const Cell& cell = table.subtables[0].rows[0].cells[1];
  CHECK(cell.value == 12);
  CHECK(*cell.standard_error == Approx(1 / std::sqrt(3.0)));
  CHECK(cell.slowdown->ratio == Approx(1.2));
  CHECK(cell.slowdown->interval->first < 1.1);
  CHECK(table.subtables[1].rows[0].cells[1].slowdown->ratio == Approx(1 / 1.2));
  CHECK(table.study.machine.at("cpu") == "Z80 (1 Core, no cache)");
  CHECK(table.result_sets[0].facts.at("vulnerability mds") == "Vulnerable: new");
  CHECK_THAT(to_text(table, {}), Contains("not audited"));
  CHECK_THAT(to_json(table), Contains("\"audited\": false") && !Contains("\"audited\": true"));
}

TEST_CASE("the way in which a composite.xml is saved changes nothing") {
  const std::string text = composite(result("T", two_systems));
  std::string utf16 = "\xFF\xFE";
  const std::string latin1 = replace_all(text, "öß", "\xF6\xDF");
  for (const char byte : latin1) {
    utf16 += {byte, '\0'};
  }
  for (const std::string& saved :
       {"\xEF\xBB\xBF" + replace_all(text, "\n", "\r\n"), utf16,
        replace_all(latin1, "\"1.0\"", R"("1.0" encoding="ISO-8859-1")"),
        replace_all(text, "<Value>12<", "<Value>\n <![CDATA[1]]><!-- and -->2 <")}) {
    CHECK(to_csv(load_text(saved)) == to_csv(load_text(text)));
  }
}

TEST_CASE("what is no single number is named, and never becomes a slowdown") {
  const Table table = load_text(composite(
      result("Fails", entry("new", "", "", R"({"error":"It quit."})") + entry("old", "3")) +
      result("Once", entry("new", "2") + entry("old", "3")) +
      result("Zero", entry("new", "1") + entry("old", "0")) +
      result("Twice", entry("new", "5") + entry("new", "6")) +
      result("Astray", entry("new", "9", "1:2") + entry("old", "2", "1:3")) +
      result("Line", entry("new", "1,2,3"), "LIB", "LINE_GRAPH") +
      result("Abstract", two_systems, "ABSTRACT")));
  REQUIRE(table.subtables.size() == 5);
  const auto cell = [&](std::size_t row, std::size_t column) {
    return table.subtables[row].rows[0].cells[column];
  };
  CHECK(cell(0, 0).status == Status::run_failed);
  CHECK_FALSE(cell(0, 1).slowdown);
  CHECK(cell(1, 1).slowdown->verdict == stats::Verdict::unresolved);
  CHECK(cell(2, 1).status == Status::missing);
  CHECK_FALSE(cell(4, 1).slowdown->interval);
  CHECK_THAT(join(notes_on(table), " "), Contains("It quit.") && Contains("(5, then 6)") &&
                                             Contains("Line: ") && Contains("Abstract: "));
}

TEST_CASE("Systems named 'group: variant' are grouped") {
  const Table table =
      load_text(composite(result("T", entry("A: on", "4") + entry("B: on", "9") +
                                          entry("A: off", "2") + entry("B: off", "3")),
                          {"A: on", "B: on", "A: off", "B: off"}),
                "off");
  CHECK(table.groups().size() == 2);
  CHECK(table.geomeans[1]->ratio == Approx(2));
  CHECK(table.geomeans[3]->ratio == Approx(3));
}

TEST_CASE("rows of several files are matched by their tests, and Systems by their machines") {
  const auto sized = [](const std::string& system, const std::string& size) {
    return replace_all(result("T", entry(system, size)), "<Scale>",
                       "<Arguments>-n " + size + "</Arguments><Scale>");
  };
  const TemporaryFolder folder;
  const auto both = [&](const std::string& one, const std::string& other) {
    write_file(folder / "a.xml", one);
    write_file(folder / "b.xml", other);
    return load_table({(folder / "a.xml").string(), (folder / "b.xml").string()}, "");
  };
  const std::string first = composite(sized("a", "1") + sized("a", "100"), {"a"});
  const std::string second = composite(sized("b", "100") + sized("b", "1"), {"b"});
  CHECK(both(first, second).subtables[0].rows[0].cells[1].slowdown->ratio == Approx(1));
  const Table versions = both(first, replace_all(second, "t-1.2.3", "t-2.0.0"));
  CHECK(versions.geomean_rows == 2); // of the first column alone
  CHECK_FALSE(versions.geomeans[1]);
  CHECK_THAT(join(versions.warnings, " "), Contains("version differs"));
  CHECK(both(first, first + "\n").columns.size() == 1);
  CHECK(both(first, replace_all(first, "Z80", "6502")).columns.size() == 2);
}

TEST_CASE("a file that cannot be read is refused with its line and the cause") {
  const std::string good = composite(result("T", two_systems));
  std::string deep;
  for (int level = 0; level < 100'000; ++level) {
    deep += "<a>";
  }
  for (const auto& [text, words] :
       {std::pair<std::string, std::string>{composite(""), "no results"},
        {composite("<Benchmark/>"), "2008"},
        {"<html/>", ":1: this is no composite.xml"},
        {good.substr(0, good.size() - 30), "cut short"},
        {good + good.substr(good.find('\n')), "second document"},
        {replace_all(good, ">10.0<", ">10,0<"), ":6: '10,0' in <Value>"},
        {replace_all(good, "öß", "\xF6\xDF"), ":3: this is not UTF-8"},
        {composite(deep + replace_all(deep, "<", "</")), "nested"},
        {composite(result("T", entry("new", "1", "", std::string(100'000, '[')))), "nested"}}) {
    CHECK_THROWS_WITH(load_text(text), Contains("composite.xml") && Contains(words));
  }
}

TEST_CASE("an export reads back to the same numbers, until its values are edited") {
  Results results = results_with({"base", "slow", "broken"});
  add_workload(results, "one", 3, {1, 1.02, 0});
  add_workload(results, "two", 1, {1, 3, 2});
  const Table table = make_table(results);
  const std::string xml = to_pts(table);
  check_same_numbers(load_text(xml), table);
  check_same_numbers(load_text(to_pts(load_text(xml))), table);

  const std::string value = fmt::format("<Value>{}<", table.subtables[1].rows[0].cells[0].value);
  const Table edited = load_text(replace_all(xml, value, "<Value>1.2<"));
  const Cell& cell = edited.subtables[1].rows[0].cells[1];
  CHECK(cell.basis == Basis::unpaired);
  CHECK(cell.slowdown->ratio == Approx(cell.value / 1.2));
}

TEST_CASE("a damaged export is read or refused, and nothing else") {
  Results results = results_with({"base", "slow"});
  add_workload(results, "w", 2, {1, 2});
  const std::string xml = to_pts(make_table(results));
  std::mt19937 random(1);
  int refused = 0;
  for (int attempt = 0; attempt < 500; ++attempt) {
    std::string text = xml;
    text.replace(random() % text.size(), random() % 4,
                 Strings{"", "-", "0", "e9", ",", "]", "null", ":"}[random() % 8]);
    try {
      const Table table = load_text(text);
      CHECK_FALSE((to_html(table) + to_text(table, {}) + to_json(table)).empty());
    } catch (const Error&) {
      ++refused;
    }
  }
  CHECK(refused > 0);
  CHECK(refused < 500);
}

TEST_CASE("an imported test that failed does not pass the gate, even after an export") {
  const auto [display, value, fails] = GENERATE(table<std::string, std::string, bool>({
      {"PASS_FAIL", "PASS", false},
      {"PASS_FAIL", "FAIL", true},
      {"PASS_FAIL", "", true},
      {"MULTI_PASS_FAIL", "PASS,PASS", false},
      {"MULTI_PASS_FAIL", "PASS, FAIL,PASS", true},
      {"BAR_GRAPH", "", true},
  }));
  INFO(display << " " << value);
  const Table read = load_text(
      composite(result("Speed", two_systems) +
                result("Works", entry("new", "PASS") + entry("old", value), "", display)));
  for (Table table : {read, load_text(to_pts(read))}) {
    CHECK_FALSE(has_failed_cell(table));
    CHECK(contains(to_text(table, {}), "old: these tests failed: Works") == fails);
    table.gate = apply_budget(table, {10});
    CHECK(table.gate->passed() != fails);
    CHECK(has_failed_cell(table) == fails);
    select(table, {.rows = "."});
    CHECK(apply_budget(table, {10}).passed() != fails);
    select(table, {.workloads = {"Speed"}});
    CHECK(apply_budget(table, {10}).passed());
  }
}

TEST_CASE("monitors and the suite's own means are shown, but are not in the geometric mean") {
  const std::string name = "<Identifier>pts/t-1.2.3</Identifier>";
  const std::string test = result("T", entry("new", "10") + entry("old", "20"));
  const std::string equal = entry("new", "10") + entry("old", "10");
  const std::string monitor = replace_all(result("Faults", equal), name, "<Parent>1f</Parent>");
  const std::string mean = replace_all(result("Mean", equal), name, "");
  for (const std::string& results :
       {join({test, monitor, mean}, ""), join({replace_all(test, name, ""), monitor}, "")}) {
    const Table read = load_text(composite(results));
    for (const Table& table : {read, load_text(to_pts(read))}) {
      CHECK(table.count_rows() > 1);
      CHECK(table.geomeans[1]->ratio == Approx(2));
    }
    CHECK_THAT(to_pts(read), Contains("<Result>\n    <Identifier>local/"));
  }
}

} // namespace flagcost::output
