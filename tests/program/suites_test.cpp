// Projects' own benchmark suites, with the real libraries. HARNESSES names a folder in which other
// versions of them are installed; `scripts/check harnesses` sets it.
#include "base/support/environment.hpp"
#include "program/sandbox.hpp"

namespace flagcost::test {
namespace {

// -DSLOW triples the work of some benchmarks. Every run adds its benchmarks to the file `ran`.
constexpr std::string_view google_suite = R"(#include <benchmark/benchmark.h>
#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>
#ifndef SLOW
#define SLOW 1
#endif
static void spin(benchmark::State& state, long count) {
  for (auto _ : state)
    for (unsigned long i = 0, x = 1; i < count; ++i) { x *= x + 1; asm volatile("" : "+r"(x)); }
}
template <class T, int N> void Sort(benchmark::State& state) { spin(state, SLOW * state.range(0)); }
BENCHMARK_TEMPLATE(Sort, std::vector<int>, 8)->Arg(1000)->Unit(benchmark::kMicrosecond);
static void Steady(benchmark::State& state) { spin(state, 1000); }
BENCHMARK(Steady)->Name("a+b (c) [d] $e^'f'");
static void Crash(benchmark::State& state) {
  assert(SLOW == 1);
  spin(state, 100);
}
BENCHMARK(Crash);
static void Refuse(benchmark::State& state) {
  fclose(fopen((getenv("SANDBOX") + std::string("/ran")).c_str(), "w"));
  state.SkipWithError("no such file");
  spin(state, 1);
}
BENCHMARK(Refuse);
int main(int count, char** arguments) {
  if (getenv("STRICT") && count > 1) return 1;
  printf("loading... ");
  benchmark::Initialize(&count, arguments);
  benchmark::RunSpecifiedBenchmarks();
}
)";

constexpr std::string_view catch2_suite = R"(#if __has_include(<catch2/catch_all.hpp>)
#include <catch2/benchmark/catch_benchmark.hpp>
#include <catch2/catch_test_macros.hpp>
#else
#define CATCH_CONFIG_MAIN
#define CATCH_CONFIG_ENABLE_BENCHMARKING
#include <catch2/catch.hpp>
#endif
#include <cstdlib>
extern "C" long work(long count);
extern const int slow;
TEST_CASE("parse, [odd] \"name\"") {
  BENCHMARK("run") { return work(1000 * slow); };
  BENCHMARK("throws") { return slow > 1 ? throw std::runtime_error("too big") : work(100); };
}
TEST_CASE("print", "[!benchmark]") { BENCHMARK("run") { return work(1000); }; }
TEST_CASE("a unit test that fails") { CHECK(work(1) == 0); }
)";

std::string harness_flags(const std::string& libraries) {
  const std::string folder = environment_variable("HARNESSES");
  return folder.empty()
             ? libraries
             : fmt::format("-I{0}/include -L{0}/lib -Wl,-rpath,{0}/lib {1}", folder, libraries);
}

class GoogleSuite : public Sandbox {
public:
  GoogleSuite() { write("app/b.cpp", google_suite); }

  Reply measure(const std::string& options, const std::string& run = "./bench") const {
    return project("-v slow=-DSLOW=3 " + options,
                   "c++ -O2 b.cpp -o bench " + harness_flags("-lbenchmark"), run);
  }
};

Strings row_names(const Reply& reply) {
  const Json rows = reply.json().at("rows");
  return transformed(rows, [](const Json& row) { return row.at("metric").get<std::string>(); });
}

void check_slowdown(const Json& cell, double expected) {
  INFO(cell.dump());
  CHECK(std::abs(std::log(cell.at("slowdown").get<double>() / expected)) < 0.5);
}

} // namespace

TEST_CASE("each of Google Benchmark's benchmarks is a row, and one that fails costs only that",
          "[alone]") {
  const GoogleSuite box;
  const Reply reply = box.measure("--runs 5 --budget 80% -o r.db").exits(3);
  REQUIRE(row_names(reply) ==
          Strings{"Sort<std::vector<int>, 8>/1000", "a+b (c) [d] $e^'f'", "Crash", "Refuse"});
  check_slowdown(reply.cell("slow", 0), 3);
  check_slowdown(reply.cell("slow", 1), 1);
  CHECK(reply.cell("slow", 0).at("layouts") == 5);
  CHECK(reply.cell("baseline", 2).at("status") == "ok");
  check_failed(reply.cell("slow", 2), "run-failed", "Assertion");
  check_failed(reply.cell("baseline", 3), "run-failed", "no such file");
  CHECK(reply.json().at("gate").at("passed") == false);
  CHECK(reply.json().at("workloads").at(0).at("output_checked") == false);

  CHECK(figures_of(box.sh("flagcost report r.db --format json").json()) ==
        figures_of(reply.json()));
  const Reply resumed = box.sh("flagcost run --resume -o r.db --runs 7").exits(3);
  CHECK(row_names(resumed) == row_names(reply));
  CHECK(resumed.cell("slow", 1).at("n") >= 5);
  CHECK(resumed.cell("slow", 1).at("layouts") == 7);
  CHECK(resumed.cell("slow", 2).at("status") == "run-failed");
  CHECK_THAT(box.sh("flagcost explain r.db -v slow").exits(2).err, Contains("--suite none"));
}

TEST_CASE("the user's filter and --rows limit which benchmarks are run") {
  const GoogleSuite box;
  CHECK(
      row_names(box.measure("", "./bench --benchmark_filter=Sort --benchmark_format=csv | tee log")
                    .exits(0)) == Strings{"Sort<std::vector<int>, 8>/1000"});
  CHECK(row_names(box.measure("--rows ': a.b'", "STRICT=1 ./bench").exits(0)) ==
        Strings{"a+b (c) [d] $e^'f'"});
  CHECK(row_names(box.measure("", "./bench --benchmark_filter=Sort >log").exits(0)) ==
        Strings{"Sort<std::vector<int>, 8>/1000"});
  CHECK_FALSE(fs::exists(box / "ran"));
  CHECK_THAT(box.measure("--rows nothing").exits(2).err, Contains("--rows"));
}

TEST_CASE("a suite behind a script is named with --suite, and none is looked for beside metrics") {
  const GoogleSuite box;
  box.write("app/start", "exec ./bench --benchmark_filter=Sort \"$@\"\n");
  CHECK(row_names(box.measure("--suite google-benchmark", "sh start").exits(0)).size() == 1);
  check_failed(
      box.measure("--suite catch2", "./bench --help >/dev/null; true").exits(3).cell("baseline"),
      "run-failed", "no benchmark");
  CHECK_THAT(box.measure("--suite catch2 --metric time").exits(2).err, Contains("leave out"));
  CHECK(row_names(box.measure("--no-check --metric 'own:us:lower:^Sort.*? ([\\d.]+) us'",
                              "./bench --benchmark_filter=Sort --benchmark_min_time=0.01")
                      .exits(0)) == Strings{"own"});
}

TEST_CASE("a suite passes no gate on work that was not timed") {
  const GoogleSuite box;
  check_failed(box.measure("", "for n in 1 2; do ./bench; done").exits(3).cell("baseline"),
               "run-failed", "loop");
  const std::string build =
      "cc app.c -o app && c++ -O2 b.cpp -o bench " + harness_flags("-lbenchmark");
  check_failed(box.project("-v slow=-DSLOW=3", build, "./app && ./bench --benchmark_filter=Sort")
                   .exits(3)
                   .cell("baseline"),
               "run-failed", "./app");
  check_failed(
      box.project("-v slow=-DSLOW=3 --rows Sort", "false", "./bench").exits(3).cell("baseline"),
      "build-failed", "");

  const Reply crashed = box.run(fmt::format("--src app --build '{}' --run ./bench -v slow=-DSLOW=3 "
                                            "-v other=-DSLOW=1 --rows 'Sort|Crash'",
                                            build))
                            .exits(3);
  CHECK(crashed.cell("other", 0).at("status") == "ok");
  check_failed(crashed.cell("slow", 1), "run-failed", "Assertion");
  CHECK(crashed.cell("other", 1).at("status") == "missing");
}

TEST_CASE("a suite's gates on memory and CPU time compare equal work", "[alone]") {
  const GoogleSuite box;
  box.write("app/b.cpp", R"(#include <benchmark/benchmark.h>
#include <chrono>
#include <list>
#include <thread>
#ifndef SLOW
#define SLOW 1
#endif
static void Hold(benchmark::State& state) {
  std::vector<char> all(state.range(0) << 20, 1);
  for (auto _ : state) benchmark::DoNotOptimize(all.data());
}
BENCHMARK(Hold)->Name("Hold a")->Arg(40);
static void Rise(benchmark::State& state) {
  std::vector<char> all((SLOW > 1 ? 42 : 8) << 20, 1);
  for (auto _ : state) benchmark::DoNotOptimize(all.data());
}
BENCHMARK(Rise)->Name("Hold b");
static void Grow(benchmark::State& state) {
  std::list<long> all;
  for (auto _ : state) all.push_back(1);
}
BENCHMARK(Grow);
static void Help(benchmark::State& state) {
  using namespace std::chrono;
  for (auto _ : state) {
    const auto start = steady_clock::now();
    std::thread helper([&] { while (steady_clock::now() - start < SLOW * 3ms) {} });
    std::this_thread::sleep_for(10ms);
    helper.join();
  }
}
BENCHMARK(Help)->UseRealTime()->Iterations(5);
BENCHMARK_MAIN();
)");
  const auto build_in = [&](const std::string& options, int status) {
    return box.measure("--layouts 1 " + options)
        .exits(status)
        .json()
        .at("workloads")
        .at(0)
        .at("builds")
        .at("slow");
  };
  CHECK(build_in("--runs 3 --rows Hold --budget-memory 20%", 0)
            .at("memory_growth")
            .at("slowdown")
            .get<double>() == Approx(1.045).margin(0.03));
  CHECK(build_in("--runs 3 --rows Grow --budget-memory 20%", 1).at("memory_growth").is_null());
  CHECK(build_in("--runs 7 --rows Help --cpus 2 --budget 30%", 1).at("cpu_time").at("slowdown") >
        1.5);
}

TEST_CASE("a benchmark that has timed out is tried again on resuming") {
  const GoogleSuite box;
  const std::string run =
      R"([ -e "$SANDBOX/quick" ] || [ $FLAGCOST_SECONDS = 0.0001 ] || sleep 9; ./bench)";
  check_failed(box.measure("--rows Sort --timeout 1s -o r.db", run).exits(3).cell("baseline"),
               "timeout", "--timeout");
  box.write("quick", "");
  CHECK(box.sh("flagcost run --resume -o r.db --timeout 20s").exits(0).cell("slow").at("status") ==
        "ok");
}

TEST_CASE("init finds a project's suite") {
  const GoogleSuite box;
  box.write("app/Makefile", fmt::format("all:\n\tcc app.c -o app\n\tc++ -O2 b.cpp -o speed {}\n",
                                        harness_flags("-lbenchmark")));
  CHECK_THAT(box.sh("flagcost init app --cache cache").exits(0).err,
             Contains("the suite ./speed (google-benchmark)"));
  CHECK(row_names(box.run("app/flagcost.toml -v baseline -v slow=-DSLOW=3 --rows Sort").exits(0))
            .size() == 1);
}

TEST_CASE("each of Catch2's benchmarks is a row, and so is a case that fails") {
  const Sandbox box;
  const std::string folder = environment_variable("HARNESSES");
  const bool is_version_3 =
      fs::exists(fs::path(folder.empty() ? "/usr" : folder) / "include/catch2/catch_all.hpp");
  const std::string flags = harness_flags(is_version_3 ? "-lCatch2Main -lCatch2" : "");
  box.write("app/cases.cpp", catch2_suite);
  box.write("app/work.c",
            "const int slow = SLOW; long work(long n) { unsigned long x = 1;"
            "while (n--) { x *= x + 1; __asm__ volatile(\"\" : \"+r\"(x)); } return 1; }");
  box.sh(fmt::format("cd app && c++ -c cases.cpp {0} && for n in 1 100; do mkdir ../$n && "
                     "cc -O2 -DSLOW=$n -c work.c && c++ cases.o work.o -o ../$n/bench {0}; done",
                     flags))
      .exits(0);
  const Reply reply = box.run("--prebuilt a=1 --prebuilt b=100 --runs 1 --method alternate --run "
                              "'./bench -r console --benchmark-samples 20'")
                          .exits(3);
  REQUIRE(row_names(reply) ==
          Strings{"parse, [odd] \"name\"/run", "throws", "print/run", "a unit test that fails"});
  check_failed(reply.cell("a", 3), "wrong-output", "work(1) == 0");
  CHECK(reply.json().at("workloads").at(0).at("builds").at("b").at("memory_growth").is_null());
  CHECK(reply.cell("a", 1).at("status") == "ok");
  check_failed(reply.cell("b", 1), "run-failed", "too big");
  CHECK(reply.cell("b", 0).at("slowdown") > 3);
  CHECK(reply.cell("b", 2).at("status") == "ok");
  const Reply chosen = box.run("--prebuilt a=1 --prebuilt b=100 --runs 1 --method alternate --rows "
                               "print/ --run './bench --benchmark-samples 20'");
  CHECK(contains(row_names(chosen), "print/run"));
}

TEST_CASE("each of pyperf's benchmarks is a row", "[.harnesses]") {
  const Sandbox box;
  box.write("app/work.c", "void work(void) { for (volatile int i = 0; i < COST * 1000; ++i) {} }");
  box.write("app/bench.py", R"py(import ctypes, pyperf
runner = pyperf.Runner()
runner.bench_func("in C", ctypes.CDLL("./libwork.so").work)
runner.bench_func("broken", lambda: 1 / 0)
runner.timeit("in Python", "sorted(range(1000))")
)py");
  const Reply reply =
      box.run(fmt::format("--src app --build 'cc -O2 -shared -fPIC work.c -o libwork.so' -v "
                          "a=-DCOST=10 -v b=-DCOST=30 --runs 5 "
                          "--run '{}/bin/python bench.py --fast --loops 5 -o mine.json'",
                          environment_variable("HARNESSES")))
          .exits(3);
  REQUIRE(row_names(reply) == Strings{"in C", "benchmark 1", "in Python"});
  check_slowdown(reply.cell("b", 0), 3);
  check_failed(reply.cell("a", 1), "run-failed", "ZeroDivisionError");
  check_slowdown(reply.cell("b", 2), 1);
}

} // namespace flagcost::test
