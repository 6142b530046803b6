#include "base/support/hash.hpp"
#include "program/sandbox.hpp"

namespace flagcost::test {
namespace {

constexpr std::string_view cost_of_slow =
    R"(--metric 'cost:ms:lower:cost: (\S+)' -v slow=-DCOST=300)";

Reply run_costs(const Sandbox& box, const std::string& build, const std::string& run,
                const std::string& more = "") {
  return box.project(fmt::format("{} {}", cost_of_slow, more), build, run);
}

// A program that costs 1 if its file says that the work is done. `done` decides that from `path`.
void write_remembering_program(const Sandbox& box, const std::string& done) {
  box.write("app/app.c", R"(#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#ifndef COST
#define COST 100
#endif
int main(int argc, char **argv) {
  const char *path = argv[1];
  FILE *file;
  int cost = ()" + done + R"() ? 1 : COST;
  if ((file = fopen(path, "w"))) fputs("done", file);
  printf("cost: %d\n", cost);
})");
}

constexpr std::string_view finds_answer = R"((file = fopen(path, "r")) && getc(file) == 'd')";

// A library that holds the cost, and a program that prints it.
void write_library(const Sandbox& box) {
  box.write("app/cost.c",
            "#ifndef COST\n#define COST 100\n#endif\nint cost(void) { return COST; }");
  box.write(
      "app/app.c",
      "#include <stdio.h>\nint cost(void);\nint main(void) { printf(\"cost: %d\\n\", cost()); }");
  fs::create_directory(box / "prefix");
}

} // namespace

TEST_CASE("an answer that a run leaves is undone in its tree, and gives no number elsewhere") {
  const std::string done =
      GENERATE(std::string(finds_answer), "access(path, F_OK) == 0", "mkdir(path, 0700) != 0");
  INFO(done);
  const Sandbox box;
  write_remembering_program(box, done);
  const auto run = [&](const std::string& file, const std::string& more = "") {
    return run_costs(box, "cc -static app.c -o app", "./app " + file, more);
  };
  CHECK(run("answer").exits(0).cell("slow").at("value") == 300);

  // The second study finds the answer from the start, and must not take it for an input.
  for (int study = 0; study < 2; ++study) {
    check_failed(run(R"("$SANDBOX/answer")").exits(3).cell("baseline"), "run-failed",
                 "--setup 'rm -rf " + (box / "answer").string() + "'");
    CHECK(fs::exists(box / "answer"));
  }
  const Reply cured = run(R"("$SANDBOX/answer")", R"(--setup 'rm -rf "$SANDBOX/answer"')").exits(0);
  CHECK(cured.cell("baseline").at("value") == 100);
  CHECK(cured.cell("slow").at("value") == 300);
}

TEST_CASE("a file that one run made is an input once the user has touched it") {
  const Sandbox box;
  const std::string run = R"(F=$SANDBOX/index; [ -e "$F" ] || echo 1 >"$F"; cat "$F"; ./app cost)";
  run_costs(box, "cc app.c -o app", run).exits(3);
  check_failed(run_costs(box, "cc app.c -o app", run).cell("baseline"), "run-failed", "touch it");
  box.sh("touch index").exits(0);
  CHECK(run_costs(box, "cc app.c -o app", run).exits(0).cell("slow").at("value") == 300);
}

TEST_CASE("a run that only overwrites its output gets its number, in every study") {
  const std::string command = GENERATE(
      "cat data >out", "cp data out", "gzip -kf data", "bzip2 -kf data", "zstd -qf data -o out",
      "sort data -o out", "rm -f out; cat data >out", "cat data >new; mv new out",
      "mkdir -p a/b; cp data a/b/out", "ls >/dev/null; cat data >out", "echo done >>log",
      "tar cf out.tar data", "ln -sf data out", "cat data >$(mktemp -p .)");
  INFO(command);
  const Sandbox box;
  box.sh("mkdir mine; seq 1000 >mine/data").exits(0);
  for (int study = 0; study < 2; ++study) {
    const Reply reply =
        run_costs(box, "cc app.c -o app", R"(./app cost; cd "$SANDBOX/mine"; )" + command);
    CHECK(reply.exits(0).cell("slow").at("value") == 300);
  }
  CHECK_FALSE(fs::exists(box / "cache/kept"));
}

TEST_CASE("work that is skipped because of a stamp gives no number") {
  const std::string stamp = GENERATE("touch stamp", "echo done >stamp", "echo done >>stamp",
                                     "cp /etc/passwd stamp", "mkdir -p stamp/below");
  INFO(stamp);
  const Sandbox box;
  const Reply reply = box.project("-v b=-DTAG=2", "cc app.c -o app",
                                  R"(./app; cd "$SANDBOX"; [ -e stamp ] || sleep 0.3; )" + stamp);
  check_failed(reply.exits(3).cell("baseline"), "run-failed", (box / "stamp").string());
}

TEST_CASE("a short run that skips its program because of a stamp gives no number") {
  const Sandbox box;
  const Reply reply =
      box.project("-v b=-DTAG=2", "cc app.c -o app",
                  R"([ -e "$SANDBOX/stamp" ] || ./app >/dev/null; touch "$SANDBOX/stamp")");
  check_failed(reply.exits(3).cell("baseline"), "run-failed", (box / "stamp").string());
}

TEST_CASE("builds whose data differ are not identical, though the run renames their folder") {
  const Sandbox box;
  const Reply reply = box.project(
      "-v b=-DB", "cc app.c -o app; mkdir data; echo | cc -E -dM - | grep -c ' B ' >data/t || true",
      "mv data moved; ./app; cat moved/t >/dev/null");
  CHECK(reply.exits(0).cell("b").at("n") == 2);
}

TEST_CASE("a file counts however the run reaches it") {
  const auto [prefix, path] = GENERATE(table<std::string, std::string>({
      {"true", R"("/proc/self/root$SANDBOX/answer")"},
      {R"(cd "$SANDBOX")", "/proc/self/cwd/answer"},
      {R"(exec 5<"$SANDBOX")", "/dev/fd/5/answer"},
      {R"(cd "$SANDBOX"; ln -s /proc/thread-self/cwd "$SCRATCH/here")",
       R"("$SCRATCH/here/answer")"},
  }));
  INFO(path);
  const Sandbox box;
  write_remembering_program(box, std::string(finds_answer));
  const Reply reply = run_costs(box, "cc app.c -o app", prefix + R"(; "$BUILD/app" )" + path);
  check_failed(reply.exits(3).cell("baseline"), "run-failed", (box / "answer").string());
}

TEST_CASE("a file that is opened through io_uring counts, and a ring alone is no obstacle") {
  const Sandbox box;
  fs::copy_file(source_root() / "tests/program/programs/ring.c", box / "app/ring.c");
  if (const Reply probe = box.sh("cc app/ring.c -o ring && ./ring probe"); probe.status != 0) {
    skip("this kernel gives no io_uring: " + probe.err);
    return;
  }
  const auto run = [&](const std::string& file) {
    return run_costs(box, "cc ring.c -o ring", "./ring " + file);
  };
  CHECK(run("answer").exits(0).cell("slow").at("value") == 300);
  check_failed(run(R"("$SANDBOX/answer")").exits(3).cell("baseline"), "run-failed",
               (box / "answer").string());
}

TEST_CASE("a report names the author's files that the runs read, and keeps their content out") {
  const Sandbox box;
  write_remembering_program(box, "0");
  box.write("my data", "private\n");
  const std::string run = R"(cat "$SANDBOX/my data" /etc/passwd >/dev/null; ./app answer)";
  run_costs(box, "cc app.c -o app", run, "-o r.db").exits(0);
  for (const std::string format : {"markdown", "html"}) {
    CHECK_THAT(box.sh("flagcost report r.db --format " + format).out,
               Contains("The runs read my data (8 bytes, SHA-256 " +
                        sha256("private\n").substr(0, 12) + ").") &&
                   !Contains("private"));
  }
}

TEST_CASE("a file of the build that a run changes or removes is put back") {
  const Sandbox box;
  write_remembering_program(box, std::string(finds_answer));
  const auto run = [&] {
    return run_costs(box, "cc app.c -o app; echo open >answer; touch ticket",
                     "rm ticket; ./app answer")
        .exits(0);
  };
  CHECK(run().cell("slow").at("value") == 300);
  const Reply again = run();
  CHECK(again.cell("slow").at("value") == 300);
  CHECK_THAT(again.err, Contains("2 from the cache"));
}

TEST_CASE(
    "a run that reads and changes a user's file gets no number, unless its set-up renews it") {
  const Sandbox box;
  write_remembering_program(box, std::string(finds_answer));
  box.write("answer", "open");
  box.write_study(R"("$BUILD/app" "$SANDBOX/answer")");
  check_failed(box.run("study.toml").exits(3).cell("baseline"), "run-failed",
               "each run depends on and changes " + (box / "answer").string());
  CHECK(fs::exists(box / "answer"));

  box.write("study.toml", replace_all(read_file(box / "study.toml"), "source =",
                                      "setup = 'echo open >\"$SANDBOX/answer\"'\nsource ="));
  const Reply reply = box.run("study.toml --method lockstep").exits(0);
  CHECK(reply.cell("slow").at("value") == 150);
  CHECK(reply.cell("slow").at("method") == "alternate");
  CHECK_THAT(reply.err, Contains("its runs would share"));
}

TEST_CASE("an answer that only a second run would find gives no number") {
  const auto [before, set_up, is_known, file] =
      GENERATE(table<std::string, std::string, std::string, std::string>({
          {"touch answer", "true", "[ -s answer ]", "answer"},
          {"true", R"(touch "$SANDBOX/out/answer")", "grep -q cost answer", "answer"},
          {"true", "true", R"sh([ -n "$(ls)" ])sh", "answer.$$"},
      }));
  INFO(is_known);
  const Sandbox box;
  box.sh("mkdir out; cd out; " + before).exits(0);
  box.write_study(fmt::format(
      R"(cd "$SANDBOX/out"; if {} ; then echo cost: 1; else "$BUILD/app" cost | tee {}; fi)",
      is_known, file));
  box.write("study.toml", replace_all(read_file(box / "study.toml"),
                                      "source =", "setup = '" + set_up + "'\nsource ="));
  check_failed(box.run("study.toml").exits(3).cell("baseline"), "run-failed",
               (box / "out").string());
}

TEST_CASE("an answer behind a link that leads nowhere counts too") {
  const Sandbox box;
  write_remembering_program(box, std::string(finds_answer));
  fs::create_symlink("real", box / "link");
  const Reply reply = run_costs(box, "cc app.c -o app", R"(./app "$SANDBOX/link")").exits(3);
  check_failed(reply.cell("baseline"), "run-failed", (box / "real").string());
  CHECK(fs::is_symlink(box / "link"));
}

TEST_CASE("an answer in shared memory gives no number") {
  const Sandbox box;
  const TemporaryFolder memory("/dev/shm"); // here a write through a mapping changes no time
  write_file(memory / "answer", "-");
  box.write("app/app.c", R"(#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
int main(int argc, char **argv) {
  volatile char *known = mmap(0, 1, PROT_READ | PROT_WRITE, MAP_SHARED, open(argv[1], O_RDWR), 0);
  printf("cost: %d\n", *known == 'y' ? 1 : 100);
  *known = 'y';
})");
  const Reply reply = run_costs(box, "cc app.c -o app", "./app " + (memory / "answer").string());
  check_failed(reply.cell("baseline"), "run-failed", "depends on and changes");
}

TEST_CASE("what the set-up writes in the tree is undone") {
  const Sandbox box;
  box.write_study(R"("$BUILD/app" cost >/dev/null; echo cost: $(wc -c <"$BUILD/count"))");
  box.write("app/count", "1234");
  box.write("study.toml", replace_all(read_file(box / "study.toml"),
                                      "source =", "setup = 'echo >>\"$BUILD/count\"'\nsource ="));
  CHECK(box.run("study.toml").exits(0).cell("slow").at("value") == 5);
}

TEST_CASE("what all builds install to one place outside their trees gives no number") {
  const auto [build, run, words] = GENERATE(table<std::string, std::string, std::string>({
      {"cc -shared -fPIC cost.c -o $P/libcost.so; cc app.c -L$P -lcost -Wl,-rpath,$P -o app",
       "./app", "libcost.so"},
      {"cc -c cost.c; ar rcs $P/libcost.a cost.o; cc app.c -L$P -lcost -o app", "./app",
       "the build linked"},
      {"cc app.c cost.c -o app; install app $P", R"("$SANDBOX/prefix/app")", "wrote too"},
      {"cc app.c cost.c -o app; ./app >$P/table",
       R"(./app >/dev/null; cat "$SANDBOX/prefix/table")", "wrote too"},
      {R"(cc app.c cost.c -o app; ln -sf "$BUILD/app" $P)", R"("$SANDBOX/prefix/app")",
       "app of the build under slow"},
  }));
  INFO(build);
  const Sandbox box;
  write_library(box);
  const Reply reply = run_costs(box, "P=$SANDBOX/prefix; " + build, run, "-j1").exits(3);
  check_failed(reply.cell("baseline"), "not-applied", words);
  CHECK_FALSE(reply.cell("slow").contains("slowdown"));
}

TEST_CASE("a library that each build installs to a place of its own is audited and measured") {
  const Sandbox box;
  write_library(box);
  const Reply reply =
      run_costs(box,
                R"(P=$SANDBOX/prefix$BUILD; mkdir -p $P; cc -shared -fPIC cost.c -o $P/libcost.so
cc app.c -L$P -lcost -Wl,-rpath,$P -o app)",
                "./app")
          .exits(0);
  CHECK(reply.cell("slow").at("slowdown").get<double>() == Approx(3));
}

TEST_CASE("where files cannot be watched, there is no number without --no-watch") {
  const Sandbox box;
  box.write_study();
  box.write("deny.c", R"(#include <errno.h>
#include <seccomp.h>
#include <unistd.h>
int main(int argc, char **argv) {
  scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
  seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(ptrace), 0);
  return seccomp_load(filter) || execvp(argv[1], argv + 1);
})");
  box.sh("cc deny.c -lseccomp -o deny").exits(0);
  const std::string command = "./deny flagcost run study.toml --cache cache --runs 2 --format json";
  CHECK_THAT(box.sh(command).exits(2).err, Contains("ptrace is refused") && Contains("--no-watch"));
  for (int study = 0; study < 2; ++study) {
    const Reply reply = box.sh(command + " --no-watch").exits(0);
    CHECK(reply.cell("slow").at("value") == 150);
    CHECK_THAT(reply.out, Contains("with --no-watch, nothing shows"));
    CHECK_THAT(reply.err, Contains("0 from the cache"));
  }
}

TEST_CASE("a failure of the second watched run counts like any other") {
  const Sandbox box;
  // The file that is only written calls for a second watched run, and the log counts the runs.
  const std::string run = R"(echo x >"$SANDBOX/out"; echo x >>"$SANDBOX/log"
[ $(wc -l <"$SANDBOX/log") != 2 ]; ./app)";
  check_failed(box.project("", "cc app.c -o app", run).exits(3).cell("baseline"), "run-failed",
               "exited with status 1");
}

TEST_CASE("a program that fails only under a tracer is told of --no-watch") {
  const Sandbox box;
  const std::string run = R"(grep -q 'TracerPid:.0$' /proc/self/status; ./app cost)";
  check_failed(run_costs(box, "cc app.c -o app", run).exits(3).cell("baseline"), "run-failed",
               "--no-watch");
  CHECK(run_costs(box, "cc app.c -o app", run, "--no-watch").exits(0).cell("slow").at("value") ==
        300);
}

} // namespace flagcost::test
