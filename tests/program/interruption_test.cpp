#include "program/sandbox.hpp"

#include <SQLiteCpp/SQLiteCpp.h>

#include <csignal>
#include <thread>

namespace flagcost::test {
namespace {

constexpr std::string_view hanging_tree = R"(echo $$ >>"$SANDBOX/pids"
setsid sleep 400 & echo $! >>"$SANDBOX/pids"
sleep 400 & echo $! >>"$SANDBOX/pids"
wait)";

std::size_t pids_written(const Sandbox& box) {
  return lines(try_read_file(box / "pids").value_or("")).size();
}

} // namespace

TEST_CASE("a time-out ends the whole tree") {
  const Sandbox box;
  box.write_study(std::string(hanging_tree));
  const Background flagcost(box, "study.toml --timeout 1s --format json");
  CHECK(flagcost.exit_status() == 3);
  check_failed(Reply{.out = read_file(box / "out")}.cell("baseline"), "timeout", "--timeout");
  CHECK(pids_written(box) == 3);
  CHECK(box.survivors().empty());
}

TEST_CASE("Ctrl-C gives 130 and leaves no process") {
  const std::string commands =
      GENERATE("--build 'cc app.c' --run 'sh hang.sh'", "--build 'sh hang.sh' --run ./a.out");
  INFO(commands);
  const Sandbox box;
  box.write("app/hang.sh", hanging_tree);
  const Background flagcost(box, "--src app -v baseline -o r.db " + commands);
  REQUIRE(eventually([&] { return pids_written(box) == 3; }));
  flagcost.send(SIGINT);
  CHECK(flagcost.exit_status() == 130);
  CHECK(box.survivors().empty());
  CHECK_THAT(read_file(box / "err"), Contains("--resume"));
  check_failed(box.sh("flagcost report r.db --format json").exits(3).cell("baseline"), "missing",
               "");
}

TEST_CASE("a run that gets SIGTERM just before flagcost does has not failed") {
  const Sandbox box;
  box.write_study(R"(echo $$ >>"$SANDBOX/pids"; exec sleep 400)");
  const Background flagcost(box, "study.toml -o r.db");
  REQUIRE(eventually([&] { return pids_written(box) == 1; }));
  box.sh("kill $(cat pids)").exits(0);
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
  flagcost.send(SIGTERM);
  CHECK(flagcost.exit_status() == 130);
  check_failed(box.sh("flagcost report r.db --format json").cell("baseline"), "missing", "");
}

TEST_CASE("kill -9 in lockstep leaves no process, and --resume completes the study") {
  const Sandbox box;
  // After three warm-ups, a pilot round and two rounds, the runs last until `go` exists.
  box.write_study(R"(echo $$ >>"$SANDBOX/pids"
"$BUILD/app" cost
echo >>"$SANDBOX/count"
if [ $(wc -l <"$SANDBOX/count") -gt 9 ] && [ ! -e "$SANDBOX/go" ]; then
  (while :; do :; done) & echo $! >>"$SANDBOX/pids"
  echo >>"$SANDBOX/spinning"
  wait
fi)",
                  "cpu");
  const Background flagcost(box, "study.toml --method lockstep --runs 8 -o r.db");
  REQUIRE(eventually([&] {
    return fs::exists(box / "spinning") && std::ranges::any_of(box.survivors(), [](auto& pid) {
             return contains(try_read_file("/proc/" + pid + "/stat").value_or(""), ") T ");
           });
  }));
  flagcost.send(SIGKILL);
  CHECK(flagcost.exit_status() == 128 + SIGKILL);
  CHECK(eventually([&] { return box.survivors().empty(); }));

  const Reply partial = box.sh("flagcost report r.db --format json");
  CHECK(partial.json().at("finished") == false);
  CHECK(partial.cell("slow").value("n", 0) < 8);

  box.write("go", "");
  const Reply whole = box.sh("flagcost run --resume -o r.db --format json").exits(0);
  CHECK(whole.json().at("finished") == true);
  CHECK(whole.cell("slow").at("n") == 8);
  CHECK(whole.cell("slow").at("method") == "lockstep");
}

TEST_CASE("a failure on resuming is reported, and takes no earlier numbers") {
  const std::string fault = GENERATE("exit 1", "grep -q 100 out", "sleep 400");
  INFO(fault);
  const Sandbox box;
  box.write_study(fmt::format(
      "\"$BUILD/app\" cost | tee out\nif [ -e \"$SANDBOX/down\" ]; then {}; fi", fault));
  box.run("study.toml -o r.db").exits(0);

  box.write("down", "");
  const Reply failed = box.run("study.toml -o r.db --resume --runs 4 --timeout 1s").exits(3);
  CHECK(failed.cell("slow").at("slowdown").get<double>() == Approx(1.5));
  CHECK_THAT(failed.err, Contains("a --resume ended in"));
  CHECK(
      box.sh("flagcost report r.db --budget 60% --format json").exits(3).json()["gate"]["passed"] ==
      false);

  fs::remove(box / "down");
  const Reply mended = box.run("study.toml -o r.db --resume --runs 4").exits(0);
  CHECK(mended.cell("slow").at("n") == 4);
  CHECK_THAT(mended.json().at("notes").dump(), Contains("a --resume ended in"));
}

TEST_CASE("a wrong result on resuming does take the earlier numbers") {
  const Sandbox box;
  box.write_study(R"("$BUILD/app" cost | tee out
if [ -e "$SANDBOX/down" ] && grep -q 150 out; then echo surprise; fi)");
  box.run("study.toml -o r.db").exits(0);
  box.write("down", "");
  check_failed(box.run("study.toml -o r.db --resume").exits(3).cell("slow"), "wrong-output", "");
}

TEST_CASE("if the first write fails, the cause is named and the same command works later") {
  const Sandbox box;
  box.write_study();
  box.run("study.toml").exits(0); // fills the cache
  const std::string command = "flagcost run study.toml --runs 2 -o r.db";
  CHECK_THAT(box.sh("trap '' XFSZ; ulimit -f 40; " + command).exits(2).err,
             Contains("File too large") && Contains("same command") && !Contains("--resume"));
  box.sh(command).exits(0);
}

TEST_CASE("resuming refuses after a change of study, source or machine") {
  const Sandbox box;
  box.write_study();
  box.run("study.toml -o r.db").exits(0);
  const auto refusal = [&](const std::string& arguments) {
    const std::string bytes = read_file(box / "r.db");
    const Reply reply = box.run("study.toml -o r.db --resume " + arguments).exits(2);
    CHECK(read_file(box / "r.db") == bytes);
    return reply.err;
  };
  CHECK_THAT(refusal("-v baseline -v slow=-DCOST=151"), Contains("variants/slow/flags"));
  CHECK_THAT(refusal("--cc clang-19"), Contains("compiler"));
  box.write("app/new.h", "");
  CHECK_THAT(refusal(""), Contains("source_sha256"));
  fs::remove(box / "app/new.h");
  CHECK(box.run("study.toml -o r.db --resume --runs 3").exits(0).cell("slow").at("n") == 3);

  SQLite::Database(box / "r.db", SQLite::OPEN_READWRITE)
      .exec("UPDATE study SET document = json_set(document, '$.machine.kernel', 'other')");
  CHECK_THAT(refusal(""), Contains("machine/kernel"));
}

} // namespace flagcost::test
