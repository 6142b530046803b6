// Variants and machines that go wrong. Each costs its own cell and no other.
#include "program/sandbox.hpp"

namespace flagcost::test {

TEST_CASE("a variant that crashes, hangs, forks or floods leaves the others whole") {
  const Sandbox box;
  box.write("app/app.c", R"(#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#ifndef ACT
#define ACT 0
#endif
int main(void) {
  volatile int act = ACT;
  if (act == 1) raise(SIGSEGV);
  if (act == 2) pause();
  if (act == 3) return system("setsid sleep 400 & echo $! >>\"$SANDBOX/pids\"");
  /* Holes count as output, and spare the disk. */
  for (long size = 0; act == 4 && ftruncate(1, size += 1 << 30) == 0;) usleep(50000);
})");
  const Reply reply = box.project("--timeout 3s -v crashes=-DACT=1 -v hangs=-DACT=2 -v "
                                  "forks=-DACT=3 -v floods=-DACT=4 -v fine=-DACT=5")
                          .exits(3);
  check_failed(reply.cell("crashes"), "run-failed", "SIGSEGV");
  check_failed(reply.cell("hangs"), "timeout", "--timeout");
  check_failed(reply.cell("floods"), "run-failed", "1 GiB");
  CHECK_THAT(reply.json().at("notes").dump(), Contains("forks: the run left processes behind"));
  CHECK(box.survivors().empty());
  CHECK(reply.cell("fine").at("n") == 2);
  CHECK(fs::is_empty(box / "tmp"));
}

TEST_CASE("a full disk is named, and is blamed on no variant") {
  const std::string place = GENERATE("tmp", "results");
  INFO(place);
  const Sandbox box;
  if (const Reply probe = box.sh("unshare -rm mount -t tmpfs none tmp"); probe.status != 0) {
    skip("no small file system can be mounted: " + probe.err);
    return;
  }
  box.write_study(fmt::format(R"("$BUILD/app" cost
echo >>"$SANDBOX/count"
if [ $(wc -l <"$SANDBOX/count") = 11 ]; then cat /dev/zero >"$SANDBOX/{}/ballast" 2>/dev/null || true; fi)",
                              place));
  box.write("script", fmt::format(R"(mkdir results; mount -t tmpfs -o size=8m none {0}
flagcost run study.toml --cache cache --method alternate --runs 6 -o results/r.db 2>first; echo $? >status
rm {0}/ballast
flagcost report results/r.db --format json >before
flagcost run --resume -o results/r.db --format json)",
                                  place));
  const Reply resumed = box.sh("unshare -rm sh script").exits(0);
  CHECK(read_file(box / "status") == "2\n");
  CHECK_THAT(read_file(box / "first"), Contains("full") && Contains("--resume"));
  if (place == "tmp") { // a full disk under the result file takes the runs that were kept back
    CHECK(Reply{.out = read_file(box / "before")}.cell("slow").at("n") == 2);
  }
  CHECK(resumed.cell("slow").at("n") == 6);
}

TEST_CASE("a temporary folder that is full from the start is named, by every command") {
  const std::string command = GENERATE("run study.toml", "doctor", "init app");
  const Sandbox box;
  box.write("app/Makefile", "app: app.c\n");
  box.write_study();
  if (const Reply probe = box.sh("unshare -rm mount -t tmpfs none tmp"); probe.status != 0) {
    skip("a small disk cannot be mounted: " + probe.err);
    return;
  }
  const Reply reply = box.sh("unshare -rm sh -c 'mount -t tmpfs -o size=256k none tmp; "
                             "cat /dev/zero >tmp/full 2>/dev/null; flagcost " +
                             command + "'");
  CHECK_THAT(reply.exits(2).err,
             Contains("no room left") && Contains("TMPDIR") && !Contains("ptrace"));
}

TEST_CASE("a limit on the size of files is reported, and still holds for the runs") {
  const Sandbox box;
  box.write_study();
  box.run("study.toml -o r.db").exits(0);
  CHECK_THAT(box.sh("ulimit -f 1; flagcost report r.db --format html >page").exits(2).err,
             Contains("File too large"));
  const Reply reply = box.project("", "cc app.c -o app", "./app; ulimit -f 1; seq 9999 >numbers");
  check_failed(reply.exits(3).cell("baseline"), "run-failed", "SIGXFSZ");
}

TEST_CASE("input past a limit is refused at once") {
  const Sandbox box;
  std::string key = "a";
  std::string includes = "[variant.v0]\n";
  std::string variants;
  for (int i = 1; i < 100'000; ++i) {
    key += ".a";
    includes +=
        i < 60 ? fmt::format("[variant.v{0}]\nincludes = ['v{1}', 'v{1}']\n", i, i - 1) : "";
    variants += i <= 1001 ? fmt::format("'v{0}=-DTAG={0}',\n", i) : "";
  }
  for (const auto& [text, words] :
       {std::pair<std::string, std::string>{std::string(5 << 20, '#'), "4 MiB"},
        {key + " = 1", "dots"},
        {"a = " + std::string(100'000, '['), "nested"},
        {includes + "[study.s]\nworkloads = ['leveldb']\nvariants = ['v59']", "at most 500"},
        {"[study.s]\nworkloads = ['leveldb']\nvariants = [" + variants + "]", "1000 variants"}}) {
    box.write("big.toml", text);
    CHECK_THAT(box.run("big.toml").exits(2).err, Contains(words));
  }
}

} // namespace flagcost::test
