#include "program/sandbox.hpp"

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

TEST_CASE("lockstep is never used for a wall-clock metric or a run that sleeps") {
  const std::string method = GENERATE("auto", "lockstep");
  const Sandbox box;
  box.write_study();
  const std::string options = " -v near=-DTAG=2 --method " + method;
  const Reply wall = box.run("study.toml -v baseline" + options).exits(0);
  CHECK(wall.cell("near").at("method") == "alternate");
  CHECK(contains(wall.err, "reads the wall clock") == (method == "lockstep"));
  const Reply sleeping = box.project(options, "cc app.c -o app", "./app; sleep 0.05").exits(0);
  CHECK(sleeping.cell("near").at("method") == "alternate");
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
  CHECK(std::set(sums.begin(), sums.end()).size() == 6);
}

} // namespace flagcost::test
