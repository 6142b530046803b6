#include "program/sandbox.hpp"

#include "base/host/host.hpp"
#include "base/support/shell_words.hpp"

#include <csignal>
#include <thread>

namespace flagcost::test {
namespace {

std::string include_option() {
  return " -I" + quote_word((source_root() / "include").string());
}

// Returns the first block of code in this language that the page on slices has.
std::string block_from_manual(const std::string& language) {
  const std::string page = read_file(source_root() / "docs/measure.md");
  const std::size_t fence = page.find("```" + language + "\n");
  REQUIRE(fence != std::string::npos);
  const std::size_t start = page.find('\n', fence) + 1;
  return page.substr(start, page.find("```", start) - start);
}

// Writes app/loop.c, whose main has this body and may call work(), which costs COST.
void write_loops(const Sandbox& box, const std::string& body) {
  box.write("app/loop.c", R"(#include <flagcost.h>
#ifndef COST
#define COST 100
#endif
static volatile unsigned long cost = COST, sum = 3;
static void work(void) {
  unsigned long value = sum;
  for (unsigned long i = cost * 20; i > 0; --i) value = value * value + 1;
  sum = value;
}
int main(void) {)" + body + "}\n");
}

Reply run_loops(const Sandbox& box, const std::string& options) {
  return box.project("-v double=-DCOST=200 " + options, "cc -O2 loop.c -o loop", "./loop");
}

} // namespace

TEST_CASE("the manual's example runs alone as C and C++, and in slices under flagcost", "[alone]") {
  const Sandbox box;
  box.write("app/parse.c", block_from_manual("c"));
  for (const std::string compiler : {"gcc -std=c99", "clang-19 -std=c17", "g++ -x c++ -std=c++11",
                                     "clang++-19 -x c++ -std=c++20"}) {
    CHECK_THAT(box.sh(compiler + " -O2 -Wall -Wextra -Wconversion -pedantic -Werror app/parse.c" +
                      include_option() + " && ./a.out")
                   .exits(0)
                   .out,
               Catch::StartsWith("sum: "));
  }
  const Reply reply =
      box.sh("cd app && " + std::string(trim(block_from_manual("sh"))) + " --runs 3 --format json")
          .exits(0);
  CHECK(reply.json().at("rows").at(0).at("metric") == "parse");
  const Json cell = reply.cell("lvi-all");
  CHECK(cell.at("method") == "slices");
  CHECK(cell.at("audit") == "full");
  CHECK(cell.at("slowdown") > 1.5);
  CHECK(cell.at("core").is_string());
}

TEST_CASE("signals that interrupt flagcost or the program change no turn's result", "[alone]") {
  const Sandbox box;
  const std::string method = GENERATE("slices", "lockstep");
  INFO(method);
  // Without SA_RESTART, the timer ends each of the program's waits with EINTR.
  write_loops(box, R"(struct sigaction action = {.sa_handler = (void (*)(int))getpid};
                      sigaction(SIGALRM, &action, 0);
                      ualarm(500, 500);)" +
                       std::string(method == "slices" ? R"(while (flagcost_slice("work")))"
                                                      : "for (int i = 0; i < 10000; ++i)") +
                       " work();");
  const Background flagcost(box,
                            "--src app --build 'cc -O2 -include signal.h loop.c' --run ./a.out "
                            "-v baseline -v double=-DCOST=200 --runs 7 --format json --method " +
                                method);
  REQUIRE(
      eventually([&] { return contains(try_read_file(box / "err").value_or(""), "measuring"); }));
  const int pid = std::stoi(read_file(box / "pid"));
  while (kill(pid, 0) == 0) {
    for (const int signal : {SIGSTOP, SIGCONT, SIGWINCH, SIGCHLD}) {
      kill(pid, signal);
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }
  CHECK(flagcost.exit_status() == 0);
  const Json cell = Reply{.out = read_file(box / "out")}.cell("double");
  CHECK(cell.at("method") == method);
  CHECK(cell.at("n") == 7);
  CHECK(cell.at("slowdown").get<double>() == Approx(2).epsilon(0.25));
}

TEST_CASE("each loop is a row, and every method gives its slowdown") {
  const Sandbox box;
  write_loops(box, R"(while (flagcost_slice("first")) work();
                      while (flagcost_slice("zweite Übung")) work();
                      printf("%lu\n", sum & 0);)");
  const std::string method = GENERATE("auto", "slices", "alternate");
  const Reply reply = run_loops(box, "--runs 9 -o r.db --method " + method).exits(0);
  CHECK(reply.json().at("rows").at(1).at("metric") == "zweite Übung");
  const Json cell = reply.cell("double", 1);
  CHECK(cell.at("method") == (method == "alternate" ? method : "slices"));
  CHECK(cell.at("n") == 9);
  CHECK(cell.at("slowdown").get<double>() == Approx(2).epsilon(0.25));
  CHECK(box.sh("flagcost report r.db --core any --format json").cell("double").at("core") ==
        "mixed");
  CHECK_THAT(box.sh("flagcost report r.db").out, Contains("Slowdowns are for "));
  CHECK_THAT(box.sh("flagcost report r.db --core quite").exits(2).err, Contains("quiet"));
}

TEST_CASE("a cost that slices cannot see reaches the table and the gate", "[alone]") {
  const auto [body, row, least] = GENERATE(table<std::string, std::string, double>({
      // A rare heavy pass, a loop that slows down late, and work before the loop.
      {R"(for (long i = 1; flagcost_slice_or("a", 40000); ++i) { work_for(100); if (i % 9000 == 0) work_for((COST - 99) * 20000); })",
       "a", 2},
      {R"(for (long i = 1; flagcost_slice_or("a", 40000); ++i) work_for(i < 12000 ? 100 : COST * COST / 100);)",
       "a", 2},
      {R"(work_for(COST * 10000); while (flagcost_slice("a")) work_for(100);)", "outside the loops",
       1.5},
  }));
  INFO(body);
  const Sandbox box;
  write_loops(box, "\n#define work_for(amount) (cost = (amount), work())\n" + body);
  const Json report = run_loops(box, "--runs 5 --budget 30%").exits(1).json();
  const Json& last = report.at("rows").back();
  CHECK(last.at("metric") == row);
  CHECK(last.at("cells").at("double").at("plain") == true);
  CHECK(last.at("cells").at("double").at("slowdown") > least);
}

TEST_CASE("a heavy pass that a sliced run meets only a few times gets its true weight", "[alone]") {
  const Sandbox box;
  write_loops(box, R"(for (long i = 1; flagcost_slice_or("a", 20000); ++i) {
    cost = i % 1000 == 0 ? 100 + (COST - 100) * 300 : 100;
    work();
  })");
  const Json cell = run_loops(box, "--runs 15").exits(0).cell("double");
  CHECK(cell.at("plain") == true);
  CHECK(cell.at("slowdown").get<double>() == Approx(1.3).margin(0.09));
}

TEST_CASE("a sliced program's faults are named") {
  const auto [body, status, words] = GENERATE(table<std::string, std::string, std::string>({
      {R"(while (flagcost_slice("a")) work(); printf("%d", COST);)", "wrong-output", "output"},
      {R"(while (flagcost_slice("a")) { work(); if (COST > 100) abort(); })", "run-failed",
       "SIGABRT"},
      {R"(while (flagcost_slice("a")) { work(); if (COST > 100) break; })", "run-failed",
       "left early"},
      {R"(while (COST == 100 && flagcost_slice("a")) work();)", "run-failed", "no loop 'a'"},
      {R"(while (flagcost_slice("a")) { work(); if (COST > 100) pause(); })", "timeout",
       "--timeout"},
  }));
  const Sandbox box;
  write_loops(box, body);
  check_failed(run_loops(box, "--timeout 3s").exits(3).cell("double"), status, words);
}

TEST_CASE("a program without loops is measured whole, even if slices are asked for") {
  const Sandbox box;
  const Reply reply = box.project("-v other=-DTAG=2 --method slices").exits(0);
  CHECK_THAT(reply.err, Contains("no loops of flagcost.h"));
  CHECK(reply.cell("other").at("method") == "alternate");
  CHECK(reply.json().at("workloads").at(0).at("builds").at("other").at("gauge").at("gigahertz") >
        0.1);
}

TEST_CASE("a study is resumed with its loops, and only on its own core") {
  const Sandbox box;
  write_loops(box, R"(while (flagcost_slice("a")) work();)");
  const std::vector<int> cpus = usable_cpus();
  run_loops(box, "-o r.db --cpu " + std::to_string(cpus.front())).exits(0);
  if (cpus.size() > 1) {
    CHECK_THAT(
        box.sh("flagcost run --resume -o r.db --cpu " + std::to_string(cpus.back())).exits(2).err,
        Contains("core"));
  }
  const Reply resumed = box.sh("flagcost run --resume -o r.db --runs 4").exits(0);
  CHECK(resumed.cell("double").at("n") == 4);
  CHECK(resumed.json().at("machine").at("core") == std::to_string(cpus.front()));
}

TEST_CASE(
    "a recipe sets a loop's passes exactly, and a build follows the files beside the recipe") {
  const Sandbox box;
  box.write("w.toml", R"([workload.w]
source = "app"
build = 'cc -O2 "$RECIPE_FOLDER/outside.c"'
run = '"$BUILD/a.out" >>"$SANDBOX/counts"'
metrics = [{ name = "a", unit = "op/s", per_pass = 1, passes = 100003 }]
)");
  for (const std::string word : {"old", "new"}) {
    box.write("outside.c", "#include <flagcost.h>\nint main(void) { volatile int n = 0;\n"
                           "while (flagcost_slice(\"a\")) ++n;\nprintf(\"" +
                               word + " %d\\n\", n); }");
    box.run("-w w.toml -v baseline").exits(0);
    CHECK(lines(read_file(box / "counts")).back() == word + " 100003");
  }
}

TEST_CASE("the bundled workloads are sliced") {
  const Sandbox box;
  const Json report =
      box.run("-w coremark-like -w x264-like -w syscalls -v baseline -v retpoline").exits(0).json();
  CHECK(report.at("rows").size() == 1 + 7 + 18);
  for (const Json& row : report.at("rows")) {
    // Beside other tests, plain runs may well be disturbed.
    const Json& cell = row.at("cells").at("retpoline");
    CHECK(cell.at("method") == (cell.at("plain") == true ? "alternate" : "slices"));
  }
}

TEST_CASE("a study's total time limits the measuring, unless --max-time is given") {
  const Sandbox box;
  box.write_study(R"sh("$BUILD/app"; echo "cost: $(shuf -i 900-1100 -n 1)")sh");
  box.write("study.toml", replace_all(read_file(box / "study.toml"),
                                      "workloads =", "total_time = '1ms'\nworkloads ="));
  const std::string command = "flagcost run study.toml --cache cache --format json --core any ";
  CHECK(box.sh(command).exits(0).cell("slow").at("n") == 3);
  CHECK(box.sh(command + "--max-time 100s --precision 10%").exits(0).cell("slow").at("n") >= 10);
}

} // namespace flagcost::test
