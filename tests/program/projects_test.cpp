// Users' own projects, under each build system.
#include "program/sandbox.hpp"

namespace flagcost::test {
namespace {

void check_applied(const Reply& reply) {
  const Json cell = reply.exits(0).cell("retpoline");
  CHECK(cell.at("audit") == "full");
  CHECK(cell.at("n") == 2);
}

void write_project(const Sandbox& box, const std::string& system) {
  box.write("app/part.c", "int part(int (*f)(void)) { return f() + 1; }\n");
  if (system == "Make") {
    box.write("app/Makefile", "all: app tests\napp: app.o part.o\ntests: app\n\tcp app tests\n");
  } else if (system == "CMake") {
    box.write("app/CMakeLists.txt",
              "cmake_minimum_required(VERSION 3.16)\nproject(p C)\nadd_library(part SHARED "
              "part.c)\nadd_executable(app app.c)\ntarget_link_libraries(app part)\n");
  } else if (system == "Meson") {
    box.write("app/meson.build", "project('p', 'c')\nexecutable('app', 'app.c', link_with: "
                                 "shared_library('part', 'part.c'))\n");
  } else {
    box.write("app/configure.ac", "AC_INIT([p], "
                                  "[1])\nAM_INIT_AUTOMAKE([foreign])\nAC_PROG_CC\nLT_INIT([disable-"
                                  "static])\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n");
    box.write("app/Makefile.am", "lib_LTLIBRARIES = libpart.la\nlibpart_la_SOURCES = "
                                 "part.c\nbin_PROGRAMS = app\napp_LDADD = libpart.la\n");
  }
}

} // namespace

TEST_CASE("init writes a recipe that runs, for each build system") {
  const std::string system = GENERATE("Make", "CMake", "Meson", "Autotools");
  INFO(system);
  // Autotools itself refuses to build in a path with spaces, but the copy is in the cache.
  const Sandbox box;
  write_project(box, system);
  box.sh("mv app 'mön app'").exits(0);
  CHECK_THAT(box.sh("cd 'mön app' && flagcost init --cache ../cache").exits(0).err,
             Contains("build system: " + system) && Contains("/app;"));
  check_applied(box.run("'mön app/flagcost.toml' -v baseline -v retpoline"));
  CHECK_THAT(box.sh("flagcost init 'mön app'").exits(2).err, Contains("exists already"));
}

TEST_CASE("init measures each benchmark of a Meson project, as Meson would start it") {
  const Sandbox box;
  box.write("app/bench.c", R"(#include <stdlib.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
int main(int argc, char** argv) {
  if (argc == 1) return printf("%d\n", getpid()) < 0;
  return strcmp(argv[1], "it's big") || !fopen(argv[2], "r") || strcmp(getenv("MODE"), "a b");
})");
  box.write("app/meson.build", R"(project('p', 'c')
executable('app', 'app.c')
timer = executable('timer', 'bench.c', build_by_default: false)
benchmark('with data', timer, args: ['it\'s big', files('app.c')], env: {'MODE': 'a b'})
benchmark('noisy', timer)
)");
  CHECK_THAT(box.sh("flagcost init app --cache cache").exits(0).err,
             Contains("'with data'\n") && Contains("'noisy', whose output varies"));
  const Json report = box.run("app/flagcost.toml -v baseline").exits(0).json();
  CHECK(report.at("workloads").at(0).at("name") == "app-with-data");
  CHECK(report.at("workloads").at(1).at("name") == "app-noisy");
}

TEST_CASE("a study without workloads runs on a project, and on nothing else") {
  const Sandbox box;
  box.write("s.toml", "[study.s]\nflags = '-O2'\nvariants = ['baseline', 'retpoline']\n");
  check_applied(box.run("s.toml --src app --build 'cc app.c -o app' --run ./app"));
  CHECK_THAT(box.run("s.toml").exits(2).err, Contains("s.toml:3:") && Contains("no workloads"));
}

TEST_CASE("init says what it needs, and keeps a user's command as text") {
  const Sandbox box;
  CHECK_THAT(box.sh("flagcost init app").exits(2).err, Contains("--build"));
  CHECK_THAT(box.sh("flagcost init app --build 'cc -c app.c'").exits(2).err, Contains("--run"));
  box.sh(R"(flagcost init app -o r.toml --build 'cc app.c -o app' --run "./app | grep -c '\\<r\"*e'")")
      .exits(0);
  check_applied(box.run("r.toml"));
}

TEST_CASE("response files and ccache keep the flags") {
  const std::string build = GENERATE(
      "echo '-O2 -c app.c -mindirect-branch=keep' >args; cc @args; echo app.o >args; cc @args -o "
      "app",
      R"(export CCACHE_DIR="$SANDBOX/ccache"; ccache gcc -O2 -c app.c; ccache gcc app.o -o app)",
      R"(export CCACHE_DIR="$SANDBOX/ccache" PATH="/usr/lib/ccache:$PATH"; gcc -O2 -c app.c; gcc app.o -o app)");
  INFO(build);
  check_applied(Sandbox().project("-j 1 -v retpoline", build));
}

TEST_CASE("a metric from the output is converted to one unit") {
  const Sandbox box;
  box.write("app/app.c", R"(#include <stdio.h>
int main(void) { puts(SLOW ? "took 1.09 ms" : "took 944 us"); })");
  const Reply reply =
      box.run(
             R"(--src app --build 'cc -DSLOW=0 -w app.c' --run ./a.out --metric 'lap:us:lower:took (\S+)' -v baseline -v 'slow=-USLOW -DSLOW=1')")
          .exits(0);
  CHECK(reply.cell("baseline").at("value") == 944);
  CHECK(reply.cell("slow").at("value").get<double>() == Approx(1090));
  CHECK(reply.json().at("rows").at(0).at("unit") == "us");
}

TEST_CASE("a check compares only what its pattern matches, wherever that is in a line") {
  const Sandbox box;
  const std::string run = R"(printf "process $$ %03000d " 0; ./app)";
  const std::string build = "cc -O2 app.c -o app";
  check_failed(box.project("-v same=-DTAG=1", build, run).exits(3).cell("baseline"), "wrong-output",
               "--check PATTERN");
  const Reply narrowed = box.project(
      "-v same=-DTAG=1 -v other=-DRESULT=41 --check ' 0+ result.*' -o r.db", build, run);
  CHECK(narrowed.exits(3).cell("same").at("status") == "ok");
  check_failed(narrowed.cell("other"), "wrong-output", "result: 41");
  const std::string resumed = "-v same=-DTAG=1 -v other=-DRESULT=41 -o r.db --resume";
  CHECK_THAT(box.project(resumed + " --check result", build, run).exits(2).err,
             Contains("recipe changed"));
  CHECK_THAT(box.project("--check '('").exits(2).err, Contains("--check"));
  box.project("--check ''").exits(2);
  check_failed(box.project("--check '[0-9]*'").exits(3).cell("baseline"), "run-failed", "no line");
  box.project("--check result --no-check").exits(2);
}

TEST_CASE("many short lines and words need memory only in proportion") {
  const Sandbox box;
  const auto peak_kib = [&](const std::string& noise) {
    box.write("app/noise", noise);
    box.sh("/usr/bin/time -f %M -o peak flagcost run --src app --build 'cc app.c -o app' --runs 1 "
           R"(--run './app cost | tail -n 1 | tr "\n" " "; cat noise' --metric 'c:ms:lower:cost: (\S+)' -v baseline)")
        .exits(0);
    return std::stol(read_file(box / "peak"));
  };
  constexpr long noise_kib = 8192;
  std::string noise;
  while (std::ssize(noise) < noise_kib * 512) {
    noise += " 1.";
  }
  noise.append(noise.size(), '\n');
  CHECK(peak_kib(noise) - peak_kib("") < 10 * noise_kib);
}

TEST_CASE("a note tells of threads or processes that had to share a core") {
  const auto [run, is_confined] = GENERATE(table<std::string, bool>(
      {{"./app thread", true}, {"./app & ./app; wait", true}, {"./app; ./app", false}}));
  INFO(run);
  const Sandbox box;
  box.write("app/app.c", R"(#include <pthread.h>
#include <time.h>
static void* work(void* unused) {
  while (clock() < CLOCKS_PER_SEC / 5) {}
  return unused;
}
int main(int count, char** words) {
  pthread_t other;
  if (count > 1) pthread_create(&other, 0, work, words);
  work(0);
})");
  const Json report = box.project("--runs 1", "cc -pthread app.c -o app", run).exits(0).json();
  CHECK(contains(report.at("notes").dump(), "had 1 core and more threads") == is_confined);
  CHECK(report.at("workloads").at(0).at("builds").at("baseline").at("cores") == 1);
}

TEST_CASE("a test step shows a flag that breaks the project") {
  const Sandbox box;
  const Reply reply =
      box.project("-v breaks=-DCOST=1 -v fine=-DTAG=2 --test-command './app x | grep 100'")
          .exits(3);
  check_failed(reply.cell("breaks"), "test-failed", "./app x | grep 100 fails under breaks");
  CHECK(reply.cell("fine").at("status") == "ok");
}

TEST_CASE("ready builds are audited and measured as they are") {
  const Sandbox box;
  box.sh("mkdir old new lying && cc -O2 app/app.c -o old/app && cp old/app lying && cc -O2 "
         "-DCOST=120 -mindirect-branch=thunk app/app.c -o new/app")
      .exits(0);
  const std::string run = R"( --run './app cost' --metric 'cost:ms:lower:cost: (\S+)')";
  const Reply reply = box.run("--prebuilt old=old --prebuilt new=new --prebuilt copy=lying "
                              "--prebuilt retpoline=lying" +
                              run)
                          .exits(3);
  CHECK(reply.cell("new").at("slowdown").get<double>() == Approx(1.2));
  CHECK(reply.cell("copy").at("verdict") == "identical");
  box.write("lying/settings", "");
  const std::string asking = replace_all(run, "./app", "[ -e settings ] || true; ./app");
  CHECK(box.run("--prebuilt old=old --prebuilt other=lying" + asking).cell("other").at("n") == 2);
  check_failed(reply.cell("retpoline"), "not-applied", "promises retpoline");
  CHECK_THAT(reply.json().at("notes").dump(), Contains("gains retpoline"));
  box.sh("mkdir strong weak && cc='gcc -O2 app/app.c' && $cc -D_FORTIFY_SOURCE=2 "
         "-mindirect-branch=thunk -o strong/app && "
         "$cc -no-pie -Wl,-z,execstack -o weak/app")
      .exits(0);
  const std::string notes =
      box.run("--prebuilt a=strong --prebuilt b=weak" + run).exits(0).json().at("notes").dump();
  CHECK_THAT(notes, Contains("fortify, pie, nx-stack") && Contains("loses") && !Contains(" gains"));
  CHECK(reply.json()
            .at("workloads")
            .at(0)
            .at("builds")
            .at("new")
            .at("survey")
            .at("retpoline")
            .at("verdict") == "full");
}

TEST_CASE("a process setting is measured only where the kernel applies it") {
  const Sandbox box;
  const Reply reply =
      box.project("-v ssbd --no-check", "cc app.c -o app",
                  R"(./app; grep Store_Bypass /proc/self/status >>"$SANDBOX/seen")");
  const bool offered =
      contains(read_file("/proc/self/status"), "Speculation_Store_Bypass:\tthread vulnerable");
  CHECK(reply.cell("ssbd").at("status") == (offered ? "ok" : "unsupported"));
  CHECK(contains(read_file(box / "seen"), "thread force mitigated") == offered);
}

TEST_CASE("a library that was not rebuilt is audited, and is not called unhardened if it is not") {
  const Sandbox box;
  const Json report = box.project("-v retpoline -v guard=-Wl,-z,noexecstack").exits(0).json();
  const Json& builds = report.at("workloads").at(0).at("builds");
  CHECK(builds.at("retpoline").at("unhardened_libraries") == Strings{"libc.so.6"});
  CHECK(builds.at("guard").at("unhardened_libraries").empty());
  CHECK(builds["guard"].at("other_libraries").at("libc.so.6").at("nx-stack").at("verdict") ==
        "full");
  CHECK_THAT(report.at("notes").dump(), Contains("libc.so.6 (has nx-stack; lacks retpoline)"));
}

} // namespace flagcost::test
