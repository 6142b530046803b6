#include "program/sandbox.hpp"

#include "base/host/host.hpp"

#include <set>

namespace flagcost::test {

TEST_CASE("auto takes lockstep for small effects only, and --method overrides it") {
  const Sandbox box;
  box.write_study(R"("$BUILD/app" cost)", "cpu");
  const auto methods = [&](const std::string& option) {
    const Reply reply = box.run("study.toml -v baseline -v near=-DCOST=102 -v slow " + option);
    return Json{reply.exits(0).cell("near").at("method"), reply.cell("slow").at("method")}.dump();
  };
  CHECK(methods("") == R"(["lockstep","alternate"])");
  CHECK(methods("--method alternate") == R"(["alternate","alternate"])");
  CHECK(methods("--method lockstep") == R"(["lockstep","lockstep"])");
  CHECK_THAT(box.run("study.toml --method quick").exits(2).err, Contains("--method"));
}

TEST_CASE("lockstep is never used for a run that sleeps") {
  const std::string method = GENERATE("auto", "lockstep");
  const Reply sleeping =
      Sandbox()
          .project("-v near=-DTAG=2 --method " + method, "cc app.c -o app", "./app; sleep 0.05")
          .exits(0);
  CHECK(contains(sleeping.err, "by alternation") == (method == "lockstep"));
  CHECK(sleeping.cell("near").at("method") == "alternate");
}

TEST_CASE("a program that reads the wall clock takes turns, and its pauses do not count",
          "[alone]") {
  const Sandbox box;
  // It prints the time of its work by the wall clock, as a multiple of its CPU time.
  box.write("app/timed.c", R"(#include <stdio.h>
#include <time.h>
static double now(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec + time.tv_nsec * 1e-9;
}
volatile int tag = TAG;
int main(void) {
  const double wall = now(CLOCK_MONOTONIC), cpu = now(CLOCK_THREAD_CPUTIME_ID);
  for (volatile long i = 0; i < 20000000; ++i) {}
  printf("time: %f\n", (now(CLOCK_MONOTONIC) - wall) / (now(CLOCK_THREAD_CPUTIME_ID) - cpu));
})");
  const auto cell_with = [&](const std::string& link, const std::string& run = "./a.out") {
    return box
        .run("--src app --build 'cc -O2 timed.c " + link + "' --run '" + run +
             "' --method lockstep --runs 3 "
             "--metric 'time:s:lower:time: (\\S+)' -v a=-DTAG=1 -v b=-DTAG=2 -v c=-DTAG=3 -v "
             "d=-DTAG=4 "
             "-v e=-DTAG=5 -v f=-DTAG=6")
        .exits(0)
        .cell("b");
  };
  // Other processes may take the core for so long that the runs seem to wait.
  Json paused;
  REQUIRE(eventually([&] { return (paused = cell_with("")).at("method") == "lockstep"; }));
  CHECK(paused.at("value") < 4); // the six runs would make it 6
  CHECK(cell_with("-static").at("method") == "alternate");
  CHECK(cell_with("", "timeout 60 ./a.out; true").at("method") == "alternate");
}

TEST_CASE("a program that fails or stalls only when it is paused is run without pauses") {
  const std::string handler = GENERATE("exit 1", "sleep 100");
  const Sandbox box;
  box.write_study(
      fmt::format(
          R"(trap "{}" CONT; "$BUILD/app" cost; i=0; while [ $i -lt 5000 ]; do i=$((i + 1)); done)",
          handler),
      "cpu");
  const Reply reply = box.run("study.toml").exits(0);
  CHECK(reply.cell("slow").at("slowdown").get<double>() == Approx(1.5));
  CHECK(reply.cell("slow").at("n") == 2);
}

TEST_CASE("pauses are found to be the cause even if only some paused runs fail") {
  const Sandbox box;
  box.write_study(
      R"(echo >>"$SANDBOX/runs"; [ $(($(wc -l <"$SANDBOX/runs") % 3)) = 0 ] || trap "exit 1" CONT
"$BUILD/app" cost; i=0; while [ $i -lt 5000 ]; do i=$((i + 1)); done)",
      "cpu");
  const Reply reply = box.run("study.toml --method alternate").exits(0);
  CHECK(reply.cell("slow").at("slowdown").get<double>() == Approx(1.5));
}

TEST_CASE("a core that another process uses is left, or else named", "[alone]") {
  const Sandbox box;
  const int cpu = usable_cpus().back();
  const Process other({.arguments = shell_script("while :; do :; done"), .cpus = {cpu}});
  const Reply named = box.project(fmt::format("-v b=-DTAG=2 --cpu {}", cpu)).exits(0);
  CHECK_THAT(named.json().at("warnings").dump(), Contains("another process"));
  if (usable_cpus().size() > 1) {
    CHECK(eventually([&] {
      return box.project("-v b=-DTAG=2").json().at("machine").at("core") != std::to_string(cpu);
    }));
  }
}

TEST_CASE("no child stays paused in a run that starts many") {
  const Sandbox box;
  box.run("--src app --build 'cc app.c -o app' --run 'yes | head -1; ./app | cat' -v baseline "
          "--runs 200 --timeout 20s")
      .exits(0);
}

TEST_CASE("measuring stops once the interval is tight enough") {
  const Sandbox box;
  box.write_study();
  const Json cell =
      box.sh("flagcost run study.toml --cache cache --max-time 400s --format json").cell("slow");
  CHECK(cell.at("verdict") == "slower");
  CHECK(cell.at("n") < 100);
}

TEST_CASE("each layout is another binary") {
  const Sandbox box;
  const Reply reply = box.project("-v retpoline --layouts 3 --runs 3", "cc app.c -o app",
                                  R"(./app; cksum app >>"$SANDBOX/sums")");
  CHECK(reply.exits(0).json().at("layouts") == 3);
  CHECK(reply.cell("retpoline").at("audit") == "full");
  const Strings sums = lines(read_file(box / "sums"));
  CHECK(std::set(sums.begin(), sums.end()).size() == 2 + 6);
}

} // namespace flagcost::test
