// The reports of benchmark harnesses, and the scripts that call them.
#include "helpers/helpers.hpp"
#include "measure/suites/pipelines.hpp"
#include "measure/suites/script.hpp"

#include <random>
#include <set>

namespace flagcost::test {
namespace {

using suites::Benchmark;

constexpr std::string_view google_report = R"({"context": {}, "benchmarks": [
 {"run_name": "Sort<int, 8>/64", "run_type": "iteration", "real_time": 1.5e+00, "cpu_time": 1.25,
  "time_unit": "us", "hits": NaN, "rate": -Infinity},
 {"run_name": "Twice", "run_type": "iteration", "repetitions": 2, "real_time": 1, "cpu_time": 1, "time_unit": "ms"},
 {"run_name": "Twice", "run_type": "iteration", "repetitions": 2, "repetition_index": 1, "real_time": 3, "cpu_time": 3, "time_unit": "ms"},
 {"run_name": "Twice", "run_type": "aggregate", "repetitions": 2, "aggregate_name": "mean", "real_time": 2, "cpu_time": 2, "time_unit": "ms"},
 {"run_name": "Twice", "run_type": "aggregate", "repetitions": 2, "aggregate_name": "stddev", "real_time": 9, "cpu_time": 9, "time_unit": "ms"},
 {"run_name": "Twice", "run_type": "aggregate", "repetitions": 2, "aggregate_name": "mean", "real_time": 5, "cpu_time": 5, "time_unit": "ms"},
 {"run_name": "Gpu/manual_time", "run_type": "iteration", "real_time": 7, "cpu_time": 1, "time_unit": "ns"},
 {"run_name": "Avx", "run_type": "iteration", "skipped": true, "skip_message": "no AVX"},
 {"run_name": "Empty", "run_type": "iteration", "real_time": 0, "cpu_time": 0, "time_unit": "ns"}]})";

constexpr std::string_view catch2_report = R"(<?xml version="1.0"?><Catch2TestRun>
<TestCase name="one"><Section name="big"><BenchmarkResults name="a &lt;1>"><mean value="1.5e+06"/>
</BenchmarkResults></Section><OverallResult success="true"/></TestCase>
<TestCase name="two"><BenchmarkResults name="b"><mean value="3"/></BenchmarkResults>
<Expression success="false" filename="/x/t.cpp" line="9"><Original> f() == 2 </Original></Expression>
<OverallResult success="false"/></TestCase>
<TestCase name="three"><Exception filename="t.cpp" line="2">no data</Exception><OverallResult success="false"/></TestCase>
<TestCase name="four"><Skip>no AVX</Skip><OverallResult success="true"/></TestCase>
<TestCase name="five"><OverallResult success="true"/></TestCase></Catch2TestRun>)";

constexpr std::string_view nanobench_report = R"(Warning, results might be unstable:

| relative |      ns/op |           op/s | err% | total | maps
|---------:|-----------:|---------------:|-----:|------:|:-----
|   100.0% |       0.25 | 4,000,000,000.00 | 0.0% |  0.00 | `a | b`
preparing... |     0.1% | 1,000.50   |     999,500.25 | 9.0% |  0.01 | :wavy_dash: `x``y` (Unstable. Increase `minEpochIterations` to e.g. 10)
|        - |          - |              - |    - |     - | :boom: `gone` (iterations overflow)

|    ms/byte | byte/s | err% | total | benchmark
|-----------:|-------:|-----:|------:|:---------
|   2,000.00 |   0.50 | 0.0% | 22.00 | `slow`
)";

constexpr std::string_view pyperf_report = R"({"metadata": {"name": "json loads", "unit": "second"},
 "benchmarks": [{"runs": [{"warmups": [[1, 9e-6], [2, 5e-6], [2, 1e-6], [2, 3e-6]]}]}]})";

constexpr std::string_view criterion_report =
    R"({"group_id": "sort", "full_id": "sort/a b"}{"iters": [1.0, 3.0], "times": [100.0, 500.0]}
{"full_id": "idle"}{"iters": [], "times": []})";

Strings values_in(HarnessId harness, std::string_view report) {
  return transformed(suites::read_report(harness, report), [](const Benchmark& one) {
    return one.failure ? fmt::format("{}: {}", one.name, name_of(one.failure->status))
                       : fmt::format("{}: {:.6g} {}", one.name, one.value, one.unit);
  });
}

} // namespace

TEST_CASE("each harness's report gives its benchmarks in nanoseconds") {
  CHECK(values_in(HarnessId::google_benchmark, google_report) ==
        Strings{"Sort<int, 8>/64: 1500 ns", "Twice: 2e+06 ns", "Twice: 5e+06 ns",
                "Gpu/manual_time: 7 ns", "Avx: unsupported", "Empty: run-failed"});
  CHECK(transformed(suites::read_report(HarnessId::google_benchmark, google_report),
                    &Benchmark::cpu_value) == std::vector<double>{1250, 2e6, 5e6, 0, 0, 0});
  CHECK(values_in(HarnessId::catch2, catch2_report) ==
        Strings{"a <1>: 1.5e+06 ns", "b: wrong-output", "three: run-failed", "four: unsupported"});
  CHECK(values_in(HarnessId::nanobench, nanobench_report) ==
        Strings{"a | b: 0.25 ns", "x`y: 1000.5 ns", "gone: run-failed", "slow: 2e+09 ns/byte"});
  CHECK(values_in(HarnessId::criterion, criterion_report) ==
        Strings{"sort/a b: 150 ns", "idle: run-failed"});
  CHECK(values_in(HarnessId::pyperf, pyperf_report) == Strings{"json loads: 2000 ns"});
  CHECK(values_in(HarnessId::pyperf, replace_all(pyperf_report, "[2, 3e-6]", "[4, 3e-6]")) ==
        Strings{"json loads: 3000 ns"});
}

TEST_CASE("a list of Google Benchmark's names is freed of what the program prints itself") {
  const std::string before = GENERATE("", "loading... ", "B\nb/0\nB");
  const std::string after = GENERATE("", "Bye\n", "b/0\ndone");
  const std::string report =
      before + after + "\n-- benchmarks --\n" + before + "BM_a\nBM_b/0\n" + after;
  CHECK(suites::google_benchmark.selectors_in(report) == Strings{"BM_a", "BM_b/0"});
}

TEST_CASE("Catch2's list has the names as its report has them") {
  CHECK(suites::catch2.selectors_in("a b \n\"#c\"\n") == Strings{"a b", "#c"});
}

TEST_CASE("a damaged report gives an error, or benchmarks that are sound") {
  const auto [harness, whole] = GENERATE(table<HarnessId, std::string_view>({
      {HarnessId::google_benchmark, google_report},
      {HarnessId::catch2, catch2_report},
      {HarnessId::nanobench, nanobench_report},
      {HarnessId::pyperf, pyperf_report},
      {HarnessId::criterion, criterion_report},
  }));
  std::mt19937 random(3);
  std::size_t unsound = 0;
  std::size_t read = 0;
  for (int trial = 0; trial < 1500; ++trial) {
    std::string report(whole);
    report.replace(random() % report.size(), random() % 4,
                   whole.substr(random() % whole.size(), random() % 4));
    try {
      std::set<std::string> keys;
      for (const Benchmark& one : suites::read_report(harness, report)) {
        unsound += keys.insert(one.key).second && (one.failure || one.value > 0) ? 0U : 1U;
        ++read;
      }
    } catch (const Error&) { // NOLINT(bugprone-empty-catch): it is one of the two right answers
    }
  }
  CHECK(read > 100);
  CHECK(unsound == 0);
}

TEST_CASE("a suite is found wherever a script starts it, and nowhere else") {
  const TemporaryFolder tree;
  write_file(tree / "m.c",
             R"(const char* mark = "NANOBENCH_ENDLESS"; int main(void) { return 0; })");
  write_file(tree / "b.py", "import pyperf\npyperf.Runner()\n");
  must_run(tree.path(), "mkdir .libs && cc m.c -o .libs/bench && cp .libs/bench 'my bench'");
  const auto [text, expected] = GENERATE(table<std::string, std::string>({
      {"./bench", "[./bench]"},
      {R"(cd "$BUILD/a b" && X=1 taskset -c 1 ./bench -f 'a;b' 2>&1 | tee log; echo done)",
       R"(cd "$BUILD/a b" && [X=1 taskset -c 1 ./bench -f 'a;b']; echo done)"},
      {"if true; then\n  \"$BUILD/my bench\" $(cat a | wc) \\\n -x # ./bench\nfi",
       "if true; then\n  [\"$BUILD/my bench\" $(cat a | wc) -x] # ./bench\nfi"},
      {"./bench 'a>b' c>out 2>> 'the log' d; echo", "[./bench 'a>b' c d]; echo"},
      {"(./bench a) || ./bench b", "([./bench a]) || :"},
      {"python3 -u b.py --fast", "[python3 -u b.py --fast]"},
      {"gzip -c ./bench; test -x bench; echo 'x; ./bench'", ""},
  }));
  const suites::Script script({.run = {.script = text}}, tree.path());
  std::string found;
  if (!script.suites().empty()) {
    const auto& suite = script.suites().front();
    found = script.with_command(suite, fmt::format("[{}]", trim(suite.call.with(""))));
  }
  CHECK(found == expected);
}

TEST_CASE("the pipelines of any text lie within it, in order") {
  std::mt19937 random(4);
  constexpr std::string_view letters = "a \n;&|()'\"\\$#<>`{";
  for (int trial = 0; trial < 3000; ++trial) {
    std::string text(random() % 24, ' ');
    std::ranges::generate(text, [&] { return letters[random() % letters.size()]; });
    std::size_t end = 0;
    bool is_in_order = true;
    for (const auto& pipeline : suites::pipelines_of(text)) {
      is_in_order = is_in_order && end <= pipeline.start && pipeline.start < pipeline.end;
      end = pipeline.end;
    }
    INFO(text);
    REQUIRE((is_in_order && end <= text.size()));
  }
}

} // namespace flagcost::test
