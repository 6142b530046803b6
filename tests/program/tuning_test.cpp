#include "base/support/shell_words.hpp"
#include "program/sandbox.hpp"

#include <csignal>

namespace flagcost::test {
namespace {

// The program says what it costs: 100, and 150 under `guard`. Each candidate changes that in its
// own way. With the argument "train", OVERFIT is a gain too.
void write_tunable(const Sandbox& box) {
  box.write("app/app.c", R"(#include <stdio.h>
#include <string.h>
static int answer(void) { return 42; }
static int (*volatile pointer)(void) = answer;
#ifdef EXEMPT
__attribute__((indirect_branch("keep"), noinline))
#endif
static int ask(void) { return pointer(); }
int main(int argc, char** argv) {
  double cost = 100;
  int result = ask() + pointer();
#if defined GUARD && defined CHEAP
  cost = 110;
#elif defined GUARD
  cost = 150;
#endif
#ifdef FASTER
  cost *= 0.8;
#endif
#ifdef EVEN
  cost = 130;
#endif
#ifdef WRONG
  result = 0;
#endif
#if defined WRONG || defined EXEMPT
  cost /= 2;
#endif
#ifdef OVERFIT
  cost *= argc > 1 && strcmp(argv[1], "train") == 0 ? 0.5 : 1.2;
#endif
  printf("result: %d\ncost: %.4f\n", result, cost);
})");
  std::string recipes = "[variant.guard]\nincludes = ['retpoline']\nflags = '-DGUARD'\n"
                        "[variant.free]\nincludes = ['retpoline']\n";
  for (const auto& [name, macro] : {std::pair{"cheap", "CHEAP"},
                                    {"faster", "FASTER"},
                                    {"wrong", "WRONG"},
                                    {"exempt", "EXEMPT"},
                                    {"overfit", "OVERFIT"},
                                    {"even", "EVEN"},
                                    {"idle", "IDLE"}}) {
    recipes += fmt::format("[candidate.{}]\nflags = '-D{}'\n", name, macro);
  }
  box.write("mine.toml", recipes);
}

const std::string tune_app =
    "flagcost tune --recipes mine.toml --src app --build 'cc app.c -o app' "
    "--metric 'cost:ms:lower:^cost: (\\S+)' --runs 3 --max-time 2m "
    "--cache cache -o t.db --format json ";

Reply tune(const Sandbox& box, const std::string& arguments, const std::string& run = "./app") {
  write_tunable(box);
  return box.sh(tune_app + "--run " + quote_word(run) + " " + arguments);
}

Json trial_of(const Json& report, const std::string& candidate) {
  const Json& trials = report.at("candidates");
  const auto found = std::ranges::find_if(
      trials, [&](const Json& trial) { return trial.at("parts").back() == candidate; });
  INFO(report.dump(1));
  REQUIRE(found != trials.end());
  return *found;
}

// Nearly all the time goes to an indirect call, whose target is in another file and seldom changes.
void write_dispatcher(const Sandbox& box) {
  box.write("app/steps.c", R"(unsigned usual(unsigned x) { return x * 5 + 1; }
unsigned rare(unsigned x) { return x ^ 77; }
)");
  box.write("app/app.c", R"(#include <flagcost.h>
unsigned usual(unsigned), rare(unsigned);
unsigned (*volatile steps[256])(unsigned);
int main(int argc, char** argv) {
  unsigned x = (unsigned)atoi(argv[1]);
  for (int i = 0; i < 256; ++i) steps[i] = i == 9 ? rare : usual;
  while (flagcost_slice("steps"))
    for (int i = 0; i < 2048; ++i) x = steps[i % 256](x);
  printf("%u\n", x);
})");
  box.write("app/Makefile", "CFLAGS = -O2\napp: app.o steps.o\n");
}

} // namespace

TEST_CASE("tune keeps what helps, and refuses wrong output and lost protection") {
  const Sandbox box;
  const Json report =
      tune(box, "-v guard --train './app train' --try wrong,exempt,idle,cheap,faster")
          .exits(0)
          .json();
  CHECK(report.at("variant") == "guard");
  CHECK(report.at("before").at("slowdown") == Approx(1.5));
  const Json& best = report.at("best");
  CHECK_THAT(best.at("flags").get<Strings>(),
             Catch::Matchers::UnorderedEquals(Strings{"-DCHEAP", "-DFASTER"}));
  CHECK(best.at("slowdown") == Approx(0.88));
  CHECK(best.at("against_tuned_baseline").at("slowdown") == Approx(1.1));
  CHECK(best.at("won_back") == Approx(0.8));
  CHECK(best.at("audit") == "full");
  CHECK(best.at("optimistic") == false);
  CHECK(trial_of(report, "wrong").at("status") == "wrong-output");
  CHECK(trial_of(report, "wrong").at("slowdown").is_null());
  CHECK(trial_of(report, "exempt").at("status") == "not-applied");
  CHECK_THAT(trial_of(report, "exempt").at("reason"), Contains("less protected than guard"));
  CHECK(trial_of(report, "idle").at("gain") == false);

  for (const std::string format : {"table", "markdown", "html"}) {
    CHECK_THAT(
        replace_all(box.sh("flagcost report t.db --format " + format).exits(0).out, "\n", " "),
        Contains("80% is gone") && !Contains("optimistic"));
  }
  // Only the winner has to fit a budget, and the variant as it was does not.
  box.sh("flagcost report t.db --budget 5%").exits(0);
  CHECK(box.sh("flagcost run --resume -o t.db").exits(0).json().at("best") == best);
}

TEST_CASE("a gain that the unhardened build gets too is called the compiler's") {
  const Sandbox box;
  const Json report = tune(box, "-v guard --try faster --budget 5%").exits(1).json();
  CHECK(report.at("best").at("slowdown") == Approx(1.2));
  CHECK(report.at("best").at("against_tuned_baseline").at("slowdown") == Approx(1.5));
  CHECK(report.at("best").at("won_back").is_null());
  CHECK_THAT(report.at("conclusion"),
             Contains("The gain is the compiler's") && Contains("may be optimistic"));
}

TEST_CASE("slowing the unhardened build down wins nothing back") {
  const Json report = tune(Sandbox(), "-v guard --try even").exits(0).json();
  CHECK(report.at("best").at("against_tuned_baseline").at("slowdown") == Approx(1));
  CHECK(report.at("best").at("won_back") == Approx(0.4));
}

TEST_CASE("a run that prints no result is not tuned") {
  const Reply reply = tune(Sandbox(), "-v guard --try wrong", "./app | grep cost").exits(3);
  check_failed(reply.cell("baseline"), "run-failed", "prints no result");
  CHECK(reply.json().at("best").is_null());
}

TEST_CASE("a build with gaps may lose protected sites, but may get no more gaps") {
  const Sandbox box;
  write_tunable(box);
  box.write("app/more.c", R"(void (*volatile hook)(void);
#define GAP(name) __attribute__((indirect_branch("keep"))) void name(void) { hook(); }
GAP(always)
#ifdef CHEAP
GAP(another)
void many(void) { hook(); hook(); hook(); hook(); hook(); hook(); hook(); hook(); hook(); hook(); }
#endif
#ifndef FASTER
void some(void) { hook(); hook(); }
#endif
)");
  const Json report = box.sh(replace_all(tune_app, "cc app.c", "cc app.c more.c") +
                             "--run ./app -v guard --try cheap,faster")
                          .exits(0)
                          .json();
  CHECK_THAT(trial_of(report, "cheap").at("reason"), Contains("14/16, with 2 unprotected sites"));
  CHECK(report.at("best").at("parts") == Json{"faster"});
}

TEST_CASE("a protection that the audit cannot see is not called kept") {
  const Sandbox box;
  box.write("more.toml",
            "[variant.unseen]\nflags = '-DGUARD'\nincludes = ['strict-flex-arrays']\n");
  const Json report =
      tune(box, "--recipes more.toml -v unseen --try cheap --cc clang-19").exits(0).json();
  CHECK_THAT(report.at("conclusion"),
             Contains("cannot verify strict-flex-arrays") && !Contains("as complete"));
}

TEST_CASE("a profile is made again when its input changes, and must reach the compiler") {
  const Sandbox box;
  write_tunable(box);
  box.write("more.toml",
            "[candidate.trained]\nincludes = ['pgo']\nflags = '-DCHEAP'\nnote = 'Mind it.'\n");
  const auto tune_with = [&](const std::string& build) {
    return box
        .sh("rm -f t.db; " + replace_all(tune_app, "cc app.c -o app", build) +
            "--recipes more.toml --run ./app --train 'cat \"$SANDBOX\"/data/* >/dev/null; ./app' "
            "-v guard --try trained")
        .exits(0)
        .json();
  };
  const auto ages = [&] { return box.sh("stat -c %y cache/builds/*/profile | sort").exits(0).out; };
  box.write("data/one", "1");
  CHECK_THAT(tune_with("cc app.c -o app").at("conclusion"),
             Contains("needs the profile") && Contains("Mind it."));
  const std::string first = ages();
  tune_with("cc app.c -o app");
  CHECK(ages() == first);
  box.write("data/two", "2");
  tune_with("cc app.c -o app");
  CHECK(lines(ages()).front() > lines(first).back());

  const Json report = tune_with("d=$(mktemp -d -p .); cc -c app.c -o $d/app.o; cc $d/app.o -o app");
  CHECK_THAT(trial_of(report, "trained").at("reason"), Contains("found no profile"));
}

TEST_CASE("the printed steps reach every name of the compiler, libraries and old programs") {
  const Sandbox box;
  write_tunable(box);
  box.write("app/lib.c", "int counter;\nint count(void) { return ++counter; }\n");
  box.write("app/Makefile",
            "app: app.c\n\tx86_64-linux-gnu-gcc -shared -fPIC lib.c -o libcount.so\n"
            "\tx86_64-linux-gnu-gcc app.c -o app\n");
  box.sh("make -C app").exits(0);
  box.sh(replace_all(tune_app, "cc app.c -o app", "make") + "--run ./app -v guard+pie --try cheap")
      .exits(0);
  const Reply steps =
      box.sh("flagcost report t.db --format sh >steps && built=$(sh steps) && "
             "flagcost audit \"$built/app\" --require retpoline >&2 && \"$built/app\"");
  CHECK_THAT(steps.exits(0).out, Contains("cost: 110"));
  box.write("app/Makefile", "app: app.c\n\t/usr/bin/gcc app.c -o app\n");
  CHECK_THAT(box.sh("sh steps").exits(1).err, Contains("did not call the compilers"));
}

TEST_CASE("tune claims no gain where there is none") {
  const auto [arguments, words] = GENERATE(table<std::string, std::string>(
      {{"-v guard --try idle,wrong", "Nothing helps"},
       {"-v guard --try overfit --train './app train'", "is not proven faster"},
       {"-v guard --try wrong,ret-or", "No candidate could be measured"},
       {"-v guard --try idle,lua-switch", "Not tried: lua-switch (it is for another"},
       {"-v free --try faster", "no gain is claimed"}}));
  const Sandbox box;
  const Json report = tune(box, arguments).exits(0).json();
  CHECK(report.at("best").is_null());
  CHECK_THAT(report.at("conclusion"), Contains(words));
  CHECK_THAT(box.sh("flagcost report t.db --format sh").exits(2).err, Contains("have none"));
}

TEST_CASE("a candidate can neither undo the variant's flags nor pass off a weaker one") {
  const Sandbox box;
  box.write("more.toml", R"([candidate.off]
flags = "-mindirect-branch=keep -DFASTER"
[candidate.weaker]
flags = "-fstack-protector -DCHEAP"
)");
  const Json report =
      tune(box, "--recipes more.toml -v guard+stack-all --try off,weaker").exits(0).json();
  CHECK(report.at("best").at("parts") == Json{"off"});
  CHECK(report.at("best").at("audit") == "full");
  CHECK_THAT(report.at("not_tried").at("weaker"), Contains("not equally strong"));
}

TEST_CASE("a candidate whose link drops the assembler's flags does not count") {
  const Sandbox box;
  write_tunable(box);
  // Like some compilers, this linker step makes its code without the assembler's options.
  box.write("tools/as", R"(#!/bin/sh
case $* in *ltrans*) set -- $(echo "$*" | sed 's/-mlfence[^ ]*//g') ;; esac
exec /usr/bin/as "$@"
)");
  box.write("more.toml", fmt::format("[candidate.drops]\nflags = ['-flto', '-DFASTER', '-B{}']\n",
                                     (box / "tools").string()));
  box.sh("chmod +x tools/as").exits(0);
  const Json report =
      tune(box, "--recipes more.toml -v 'fenced=-Wa,-mlfence-after-load=yes -DGUARD' --try drops")
          .exits(0)
          .json();
  CHECK(trial_of(report, "drops").at("status") == "not-applied");
  CHECK(report.at("best").is_null());
}

TEST_CASE("a candidate may lose no protection that the project or its compiler gives") {
  const auto [own, candidate, words] = GENERATE(table<std::string, std::string, std::string>({
      {"-Wa,-mlfence-after-load=yes", "-flto", "app loses lfence-after-load in mix"},
      {"-fstack-protector-all", "-fno-stack-protector", "app loses stack-protector"},
      {"", "-fno-pie -no-pie", "app loses pie"},
      {"", "-Wl,-z,execstack", "app loses nx-stack"},
  }));
  INFO(candidate);
  const Sandbox box;
  write_tunable(box);
  box.write("app/secret.c", R"(#include <stdio.h>
int secret[9];
__attribute__((constructor)) void mix(void) {
  char text[99];
  for (int i = 0; i < 8; ++i) secret[i] = secret[secret[i + 1] & 7] + sprintf(text, "%d", i);
})");
  box.write("mine.toml", read_file(box / "mine.toml") +
                             fmt::format("[candidate.risky]\nflags = '-DCHEAP {}'\n", candidate));
  const std::string build =
      fmt::format("cc -O2 {} -c secret.c; cc -O2 -c app.c; cc -O2 app.o secret.o -o app", own);
  const Json report =
      box.sh(tune_app + "--run ./app -v guard --try risky --build " + quote_word(build)).json();
  CHECK(report.at("best").is_null());
  CHECK(trial_of(report, "risky").at("status") == "not-applied");
  CHECK_THAT(trial_of(report, "risky").at("reason"), Contains(words));
}

TEST_CASE("a profile wins retpolines back, and the printed steps build the same code") {
  const std::string compiler = GENERATE("gcc", "clang-19");
  const Sandbox box("my prój");
  write_dispatcher(box);
  const Json report =
      box.sh("flagcost tune --src app --build make --run './app 1' --train './app 2' "
             "-v retpoline --try pgo-lto --max-time 2m --runs 6 --cache cache "
             "-o t.db --format json --cc " +
             compiler)
          .exits(0)
          .json();
  INFO(report.dump(1));
  CHECK(report.at("best").at("parts") == Json{"pgo", "lto"});
  CHECK(report.at("best").at("audit") == "full");

  const std::string built(
      trim(box.sh("flagcost report t.db --format sh >steps && PATH=/usr/bin:/bin sh steps")
               .exits(0)
               .out));
  const auto code_of = [&](const fs::path& program) {
    return box
        .sh("objcopy -O binary -j .text " + quote_word(program.string()) +
            " text && sha256sum <text")
        .exits(0)
        .out;
  };
  // Of the builds in the cache, the winner alone has both the profile and the retpolines.
  const std::string winner(trim(box.sh("grep -lE 'indirect-branch=thunk|mretpoline' $(grep -l "
                                       "fprofile-use cache/builds/*/compile_commands.json)")
                                    .exits(0)
                                    .out));
  CHECK(code_of(fs::path(built) / "app") == code_of(fs::path(winner).parent_path() / "tree/app"));
}

TEST_CASE("a build for LTO gets the archiver of its own clang, whichever PATH has") {
  const Sandbox box;
  box.write("old/llvm-ar", "#!/bin/sh\nexit 1\n");
  box.sh("chmod +x old/llvm-ar; PATH=$PWD/old:$PATH flagcost run --src app --run ./app --runs 1 "
         "--build 'cc -c app.c; llvm-ar rc libapp.a app.o; cc libapp.a -o app' --cc clang-19 "
         "-v baseline -v 'whole=-flto -fuse-ld=lld'")
      .exits(0);
}

TEST_CASE("an interrupted tuning goes on with the candidates that are left") {
  const Sandbox box;
  write_tunable(box);
  // The build of the second candidate waits, the first time.
  box.write("app/build", R"(cc app.c -o app
case $(./app) in *88.0*) if [ ! -e "$SANDBOX/go" ]; then touch "$SANDBOX/waits"; sleep 60; fi ;; esac
)");
  Process tuning(
      box.command(replace_all("echo $$ >pid; exec " + tune_app, "cc app.c -o app", "sh build") +
                  "--run ./app -v guard --try cheap,faster -j 1"));
  REQUIRE(eventually([&] { return fs::exists(box / "waits"); }));
  REQUIRE(kill(std::stoi(read_file(box / "pid")), SIGINT) == 0);
  CHECK(tuning.wait().code == 130);
  CHECK(box.sh("flagcost report t.db --format json").json().at("candidates").size() == 1);

  box.write("go", "");
  const Reply reply = box.sh("flagcost tune --resume -o t.db").exits(0);
  CHECK_THAT(reply.err, Contains("trying faster") && !Contains("trying cheap"));
  CHECK(reply.json().at("best").at("slowdown") == Approx(0.88));
}

TEST_CASE("a candidate that takes too long is stopped, and the best so far is confirmed") {
  const Sandbox box;
  write_tunable(box);
  box.write("app/build", "cc app.c -o app\ncase $(./app) in *88.0*) sleep 400 ;; esac\n");
  const Json report =
      box.sh(replace_all(replace_all(tune_app, "cc app.c -o app", "sh build"), "2m", "30s") +
             "--run ./app -v guard --try cheap,faster -j 1")
          .exits(0)
          .json();
  CHECK(report.at("best").at("parts") == Json{"cheap"});
  CHECK(report.at("not_tried").at("faster") == "the time ran out");
}

TEST_CASE("a winner that fails its confirmation gives way to the runner-up") {
  const Sandbox box;
  const Json report =
      tune(box, "-v guard --try overfit,even --train './app train' -j 2").exits(0).json();
  CHECK(report.at("best").at("parts") == Json{"even"});
  CHECK(report.at("best").at("slowdown").get<double>() == Approx(1.3));
  // The runs that have refuted the winner are kept.
  const Json& cells = report.at("rows").at(0).at("cells");
  CHECK(cells.at("guard-tuned").at("n") > 0);
  CHECK(cells.at("guard-tuned-3").at("slowdown").get<double>() == Approx(1.3));
}

TEST_CASE("the first candidate is tried however little time there is") {
  const Sandbox box;
  write_tunable(box);
  const Json report = box.sh(replace_all(tune_app, "2m", "1s") + "--run ./app -v guard --try cheap")
                          .exits(0)
                          .json();
  CHECK(report.at("best").at("parts") == Json{"cheap"});
}

TEST_CASE("trials that are too imprecise do not show that nothing helps") {
  const Sandbox box;
  write_tunable(box);
  // The candidate's runs are from nine times as slow to nine times as fast, in turn.
  box.write("app/run.sh", R"sh(scale=1
if grep -q idle app; then echo >>"$SANDBOX/count"; scale="3 ^ ($(wc -l <"$SANDBOX/count") % 5 - 2)"; fi
./app | awk "/cost/ { \$2 *= $scale } 1")sh");
  box.write("app/app.c",
            read_file(box / "app/app.c") + "\n#ifdef IDLE\nchar mark[] = \"idle\";\n#endif\n");
  const Json report =
      box.sh(tune_app + "--run 'sh run.sh' -v guard --try idle --runs 5 --layouts 1")
          .exits(0)
          .json();
  CHECK_THAT(report.at("conclusion"), Contains("could not tell") && !Contains("Nothing helps"));
}

TEST_CASE("a server is trained while it serves, and the printed steps do so too") {
  const Sandbox box;
  box.write("app/app.c", R"(#include <signal.h>
#include <stdio.h>
#include <unistd.h>
static volatile sig_atomic_t ended;
static void end(int number) { ended = number; }
int main(void) {
  signal(SIGTERM, end);
  FILE* file = fopen("draft", "w");
#if defined GUARD && !defined CHEAP
  fputs("served\ncost: 150\n", file);
#else
  fputs("served\ncost: 100\n", file);
#endif
  fclose(file);
  rename("draft", "answer");
  while (!ended) usleep(1000);
})");
  box.write("server.toml", R"([candidate.trained]
includes = ["pgo"]
flags = "-DCHEAP -Werror=missing-profile"
[workload.server]
source = "app"
build = "cc -c app.c; cc app.o -o app"
server.start = 'exec "$BUILD/app"'
server.ready = "test -e answer"
run = "cat answer"
metrics = [{ name = "cost", pattern = '^cost: (\S+)', unit = "ms", better = "lower" }]
)");
  const Json report = box.sh("flagcost tune -w server.toml -v guard=-DGUARD --try trained --runs 3 "
                             "--max-time 2m --cache cache -o t.db --format json")
                          .exits(0)
                          .json();
  INFO(report.dump(1));
  CHECK(report.at("best").at("slowdown") == Approx(1));
  CHECK(report.at("best").at("audit").is_null());
  box.sh("flagcost report t.db --format sh >steps && test -x \"$(sh steps)/app\"").exits(0);
}

TEST_CASE("what cannot be tuned is refused with the reason") {
  const auto [arguments, words] = GENERATE(
      table<std::string, std::string>({{"", "one workload and one variant"},
                                       {"-v baseline", "is a baseline"},
                                       {"-v guard --try pgo,ltoo", "no candidate 'ltoo'"},
                                       {"-v guard --train false", "the training run is run-failed"},
                                       {"-v guard --train ' '", "the value is empty"},
                                       {"-v guard --recipes bad.toml", "bad.toml:2"}}));
  const Sandbox box;
  box.write("bad.toml", "[candidate.mine]\nneeds = ['pgoo']\n");
  CHECK_THAT(tune(box, arguments).exits(2).err, Contains(words));
}

TEST_CASE("outside flagcost, a variable sets the passes of each loop") {
  const Sandbox box;
  box.write("loops.c", R"(#include <flagcost.h>
int main(void) {
  int one = 0, both = 0, other = 0;
  while (flagcost_slice("a")) ++one;
  while (flagcost_slice("ab")) ++both;
  while (flagcost_slice("b")) ++other;
  printf("%d %d %d", one, both, other);
})");
  CHECK(box.sh("cc -I " + quote_word((source_root() / "include").string()) +
               " loops.c && FLAGCOST_PASSES=ab=7,a=300 ./a.out")
            .out == "300 7 10");
}

} // namespace flagcost::test
