// --rebuild, on a small library. scripts/check libraries does the same with glibc.
#include "program/sandbox.hpp"
#include "program/scratch_slurm.hpp"

namespace flagcost::test {
namespace {

constexpr std::string_view compile_library =
    "cc -O2 -g -shared -fPIC -Wl,-soname,libtally.so.1 -o libtally.so.1";

// The cost is that of libtally.so.1. The "system" has a copy that costs 7, and a tool that uses it.
// The project reaches the library only through another one.
void write_stack(const Sandbox& box, const std::string& more = "") {
  box.write("tally/tally.c", R"(#ifndef COST
#define COST 100
#endif
int cost(int (*f)(int), int rounds) {
  int sum = 0;
  while (rounds--)
    sum += f(0);
  return sum + COST;
}
)");
  box.write("system/between.c", R"(int cost(int (*)(int), int);
int ask(int (*f)(int), int rounds) { return cost(f, rounds); })");
  box.write("app/app.c", R"(#include <stdio.h>
#include <stdlib.h>
int ask(int (*)(int), int);
static int same(int n) { return n; }
int main(int count, char** words) { printf("cost: %d\n", ask(same, count > 1 ? atoi(words[1]) : 1)); }
)");
  box
      .sh(fmt::format(
          "cd system && {} -DCOST=7 ../tally/tally.c && "
          "cc -shared -fPIC between.c libtally.so.1 -o libbetween.so && "
          "cc ../app/app.c -L. -lbetween -Xlinker -rpath=\"$PWD\" -Wl,--disable-new-dtags -o tool",
          compile_library))
      .exits(0);
  box.write("tally.toml", fmt::format(R"([library.tally]
source = "tally"
build = 'echo built >>"$SANDBOX/builds"; cc -O2 -g -fPIC $OPTIONS -c source/tally.c'
build_unwatched = 'mkdir root; cd root; {} ../tally.o'
{})",
                                      compile_library, more));
}

const std::string link_app =
    R"(cc -O2 app.c -L"$SANDBOX/system" -lbetween -Xlinker -rpath="$SANDBOX/system" -Wl,--disable-new-dtags -o app)";
const std::string on_tally = "--recipes tally.toml --rebuild tally ";
const std::string with_cost = R"(--metric 'cost:ms:lower:^cost: (\S+)' )";

std::string notes_of(const Reply& reply) {
  return reply.json().at("notes").dump();
}

} // namespace

TEST_CASE("a rebuilt library is run and audited with the program, and is built only once") {
  const Sandbox box("a, hömé");
  write_stack(box);
  const std::string slow = "-v 'slow=-DCOST=150 -mindirect-branch=thunk -fcf-protection=none' ";
  const Reply reply = box.project(on_tally + with_cost + slow + "--also-alone", link_app,
                                  R"("$SANDBOX/system/tool" | grep -x 'cost: 7' >/dev/null; ./app)")
                          .exits(0);
  CHECK(reply.cell("baseline").at("value") == 100);
  CHECK(reply.cell("slow").at("slowdown").get<double>() == Approx(1.5));
  CHECK(reply.cell("baseline/alone").at("value") == 7);
  CHECK(reply.cell("slow/alone").at("slowdown").get<double>() == Approx(1));

  const Json build = build_of(reply, "slow");
  CHECK(build.at("rebuilt_libraries") == Json{"libtally.so.1"});
  CHECK(build.at("unhardened_libraries") == Json{"libbetween.so", "libc.so.6"});
  CHECK(build.at("program_mitigations").at("retpoline").at("verdict") == "no-sites");
  CHECK(build.at("libraries").at(0).at("mitigations").at("retpoline").at("protected") == 1);
  CHECK(reply.cell("slow").at("audit") == "full");
  CHECK_THAT(notes_of(reply),
             Contains("the program no-sites, tally full") &&
                 Contains("every column: libbetween.so; libc.so.6 (lacks retpoline)."));

  // Another study, from another terminal, finds both builds.
  const Reply again = box.sh("export SSH_TTY=/dev/pts/9; flagcost run --cache cache --runs 1 --src "
                             "app --run './app 2' --build '" +
                             link_app + " -w' -v baseline " + slow + on_tally + with_cost);
  CHECK_THAT(again.exits(0).err, Contains("2 library builds: 2 from the cache"));
  CHECK(lines(read_file(box / "builds")).size() == 2);
}

TEST_CASE("a library takes a flag in its own way or goes without, and keeps its compilations") {
  const Sandbox box;
  write_stack(box, R"(exceptions = [{ flags = '^-DCOST=150$', option = "-DCOST=300" },
  { flags = '^-mindirect-branch', reason = "it is too old" }])");
  const Reply reply =
      box.project(on_tally + with_cost + "-v own=-DCOST=150 -v retpoline", link_app).exits(0);
  CHECK(reply.cell("own").at("value") == 300);
  CHECK(reply.cell("retpoline").at("audit") == "absent");
  CHECK_THAT(notes_of(reply), Contains("tally takes -DCOST=150 as -DCOST=300") &&
                                  Contains("without -mindirect-branch=thunk: it is too old"));

  // A later study with an assembler's flag needs no more assembly than the baseline has left.
  const std::string count_assembly = R"(find "$SANDBOX" -name code.s | wc -l)";
  const std::string before = box.sh(count_assembly).out;
  CHECK(before == "3\n");
  CHECK(box.project(on_tally + "-v lvi-ret", link_app).exits(0).cell("lvi-ret").at("audit") ==
        "full");
  CHECK(box.sh(count_assembly).out == before);
}

TEST_CASE("a library takes a flag as an option only if its source offers that") {
  const Sandbox box;
  write_stack(box, R"(exceptions = [
  { flags = '^-DCOST=150$', option = "-DCOST=300", offered_in = "options" },
  { flags = '^-DCOST=150$', reason = "it is too old" }])");
  const auto [options, cost] = GENERATE(table<std::string, int>({{"-DCOST=N", 300}, {"-DX", 100}}));
  box.write("tally/options", options);
  const Reply reply = box.project(on_tally + with_cost + "-v 'own=-DCOST=150 -O1'", link_app);
  CHECK(reply.exits(0).cell("own").at("value") == cost);
}

TEST_CASE("a library that goes without one flag is excused for that flag alone") {
  const Sandbox box;
  write_stack(box, R"(exceptions = [{ flags = '^-mindirect-branch', reason = "it is too old" },
  { flags = '^-Wl,-z,now$', option = "-DIGNORED" }])");
  box.project(on_tally + "-v retpoline", link_app).exits(0);
  check_failed(box.project(on_tally + "-v retpoline+full-relro", link_app)
                   .exits(3)
                   .cell("retpoline+full-relro"),
               "not-applied", "no trace of bind-now in libtally.so.1");
}

TEST_CASE("a cell has no number unless the run used libraries with its flags") {
  const Sandbox box;
  write_stack(box);
  check_failed(box.project(on_tally + "-v broken=-Dsum=1", link_app).exits(3).cell("broken"),
               "build-failed", "the library tally");
  check_failed(
      box.project(on_tally, link_app, R"(LD_PRELOAD="$SANDBOX/system/libtally.so.1" ./app)")
          .exits(3)
          .cell("baseline"),
      "not-applied", "system/libtally.so.1 and not the rebuilt one");
  check_failed(
      box.project(
             on_tally,
             R"(cc -static-pie app.c "$SANDBOX/system/between.c" "$SANDBOX/tally/tally.c" -o app)")
          .exits(3)
          .cell("baseline"),
      "not-applied", "-static");

  box.sh("sed -i 's,; cc -O2,; /usr/bin/gcc -O2,' tally.toml").exits(0);
  check_failed(box.project(on_tally, link_app).exits(3).cell("baseline"), "not-applied",
               "no compilation of tally");
  CHECK_THAT(box.project(on_tally + "--no-watch").exits(2).err, Contains("leave out --no-watch"));
  CHECK_THAT(box.project("--rebuild Libc").exits(2).err, Contains("--rebuild: 'Libc'"));
}

TEST_CASE("runs on other libraries are not added to a study that is resumed") {
  const Sandbox box;
  write_stack(box);
  box.project(on_tally + with_cost + "-o r.db", link_app).exits(0);
  box.sh("sed -i s/100/200/ tally/tally.c").exits(0);
  const Reply reply = box.sh("flagcost run --resume -o r.db --runs 4");
  CHECK(reply.cell("baseline").at("value") == 100);
  CHECK_THAT(notes_of(reply), Contains("other libraries were rebuilt"));
}

TEST_CASE("a program starts through the rebuilt loader, and its shell through the system's") {
  const Sandbox box;
  box.write("libc.toml", R"([library.libc]
source = "app"
build = 'cc -c source/app.c; mkdir root; cp /lib64/ld-linux-x86-64.so.2 $(cc -print-file-name=libc.so.6) root')");
  const Reply reply = box.project("--recipes libc.toml --rebuild libc", "cc app.c -o app && ./app",
                                  "./app; test $(grep -c /libraries/ /proc/$$/maps) = 0");
  const Json build = build_of(reply.exits(0), "baseline");
  CHECK(build.at("rebuilt_libraries") == Json{"ld-linux-x86-64.so.2", "libc.so.6"});
  CHECK(build.at("unhardened_libraries").empty());
}

TEST_CASE("the time in a library is reported until it is rebuilt, and then it is explained") {
  const Sandbox box;
  write_stack(box);
  const Reply alone = box.project("-v frame-pointers", link_app, "./app 30000000").exits(0);
  const Json shares = build_of(alone, "baseline").at("time_not_rebuilt");
  if (box.sh("test $(cat /proc/sys/kernel/perf_event_paranoid) -le 2").status != 0) {
    skip("the kernel allows no sampling");
    return;
  }
  CHECK(shares.at("libtally.so.1") > 0.1);
  CHECK(!shares.contains("app"));
  CHECK_THAT(notes_of(alone), Contains("not rebuilt (libtally.so.1") && Contains("--rebuild all"));

  const Reply whole =
      box.project(on_tally + "-v retpoline -o r.db", link_app, "./app 15000000").exits(0);
  CHECK(!build_of(whole, "baseline").at("time_not_rebuilt").contains("libtally.so.1"));
  const Json costliest = box.sh("flagcost explain r.db -v retpoline --max-time 0.1 --format json")
                             .exits(0)
                             .json()
                             .at("functions")
                             .at(0);
  CHECK(costliest.at("name") == "cost");
  CHECK(costliest.at("sites").at(0).at("file") == "tally/tally.c");
  CHECK(costliest.at("sites").at(0).at("line") == 7);
  CHECK(costliest.at("sites").at(0).at("kind") == "function-pointer");
  CHECK(lines(read_file(box / "builds")).size() == 2);
}

TEST_CASE("Slurm builds each variant's libraries in a job of its own, for all workloads") {
  const Sandbox box;
  const ScratchSlurm slurm(box);
  if (!slurm.is_up()) {
    return;
  }
  write_stack(box, fmt::format(R"([workload.app]
source = "app"
build = '{}'
run = '"$BUILD/app" $rounds'
parameters = {{ rounds = [1, 2] }}
metrics = [{{ name = "cost", pattern = 'cost: (\S+)', unit = "ms", better = "lower" }}])",
                               link_app));
  const Reply reply = box.run(on_tally + "-w app -v baseline -v slow=-DCOST=150 --slurm -o r.db");
  CHECK(reply.exits(0).cell("slow", 1).at("slowdown").get<double>() == Approx(1.5));
  CHECK_THAT(reply.err, Contains("submitted 2 jobs for the libraries"));
  CHECK(lines(read_file(box / "builds")).size() == 2);
  CHECK(box.sh("cat r.db.jobs/*.log | grep -c '^1 library build: 0 from'").out == "2\n");
}

} // namespace flagcost::test
