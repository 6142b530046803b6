#include "program/sandbox.hpp"

namespace flagcost::test {

TEST_CASE("an unsupported variant fails the run only if asked for or gated") {
  const Sandbox box;
  box.write_study();
  box.sh("sed -i s/-DCOST=150/-fno-such-flag/ study.toml").exits(0);
  check_failed(box.run("study.toml").exits(0).cell("slow"), "unsupported",
               "unrecognized command-line option '-fno-such-flag'");
  box.run("study.toml -v baseline -v slow").exits(3);
  box.run("study.toml --budget 3%").exits(3);
  check_failed(box.project("-v sls@no-such-cc").exits(3).cell("sls@no-such-cc"), "unsupported",
               "not installed");
}

TEST_CASE("a workload without its source leaves the others running") {
  const Sandbox box;
  box.write_study();
  const Reply reply = box.run("study.toml -w app -w leveldb --source leveldb=nowhere").exits(3);
  CHECK(reply.cell("slow").at("status") == "ok");
  check_failed(reply.cell("slow", 1), "no-source", "--source leveldb=PATH");
  CHECK(reply.json().at("geomean").at("slow").at("rows") == 1);
}

TEST_CASE("failed builds, failed runs and wrong output give no number") {
  const Sandbox box;
  box.write_study();
  const Reply reply = box.run("study.toml -v baseline -v broken=-DRESULT=oops -v fails=-DSTATUS=7 "
                              "-v wrong=-DRESULT=41 -v zero=-DCOST=0 -v slow")
                          .exits(3);
  check_failed(reply.cell("broken"), "build-failed", "oops");
  check_failed(reply.cell("fails"), "run-failed", "status 7");
  check_failed(reply.cell("wrong"), "wrong-output", "'result: 41' instead of 'result: 42'");
  check_failed(reply.cell("zero"), "run-failed", "above zero");
  CHECK(reply.cell("slow").at("status") == "ok");
  CHECK(reply.json().at("geomean").size() == 2);
}

TEST_CASE("a run that goes wrong late takes the earlier samples with it") {
  const auto [action, status] = GENERATE(table<std::string, std::string>(
      {{"exit 1", "run-failed"}, {"echo surprise", "wrong-output"}, {"sleep 100", "timeout"}}));
  const int failing_run = GENERATE(3, 4, 7); // one of them is in the pilot round
  const Sandbox box;
  box.write_study(fmt::format(R"("$BUILD/app" cost | tee out
if grep -q 150 out; then
  echo >>"$SANDBOX/count"
  if [ $(wc -l <"$SANDBOX/count") = {} ]; then {}; fi
fi)",
                              failing_run, action));
  check_failed(box.run("study.toml --runs 6 -o r.db --timeout 1s").exits(3).cell("slow"), status,
               "");
  if (status == "timeout") { // which --resume tries again
    return;
  }
  check_failed(box.run("study.toml --runs 6 -o r.db --resume").exits(3).cell("slow"), status, "");
}

TEST_CASE("a failure anywhere in a pipeline fails the run, but a reader that has enough does not") {
  const Sandbox box;
  const Reply reply = box.project("-v fails=-DSTATUS=7", "cc app.c -o app",
                                  "yes | head -1; ./app | cat; yes | head -1")
                          .exits(3);
  CHECK(reply.cell("baseline").at("status") == "ok");
  check_failed(reply.cell("fails"), "run-failed", "status 7");
}

TEST_CASE("the words beside a metric are output like any other") {
  const Sandbox box;
  box.write_study(R"("$BUILD/app" cost | sed 's/100.000/& ms OK/; s/150.000/& ms FAILED/')");
  check_failed(box.run("study.toml").exits(3).cell("slow"), "wrong-output", "FAILED");
}

TEST_CASE("variants of a failed baseline are missing") {
  const Sandbox box;
  box.write_study();
  const Reply reply = box.run("study.toml -v first=-DSTATUS=1 -v slow").exits(3);
  check_failed(reply.cell("first"), "run-failed", "status 1");
  check_failed(reply.cell("slow"), "missing", "nothing to compare with");
  CHECK(reply.json().at("geomean").empty());
}

TEST_CASE("output that varies is blamed on the baseline, and --no-check allows it") {
  const Sandbox box;
  const std::string run = "./app; echo $$";
  const Reply reply = box.project("-v other=-DTAG=2", "cc app.c -o app", run).exits(3);
  check_failed(reply.cell("baseline"), "wrong-output", "--no-check");
  check_failed(reply.cell("other"), "missing", "baseline");
  const Reply unchecked = box.project("-v other=-DTAG=2 --no-check", "cc app.c -o app", run);
  CHECK_THAT(unchecked.exits(0).json().at("notes").dump(), Contains("not checked"));
}

} // namespace flagcost::test
