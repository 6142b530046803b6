// What a recipe can do around a run.
#include "program/sandbox.hpp"

namespace flagcost::test {
namespace {

Reply run_recipe(const Sandbox& box, const std::string& keys,
                 const std::string& arguments = "-v other=-DTAG=2") {
  box.write("w.toml", "[workload.w]\nsource = 'app'\nbuild = 'cc app.c -o app'\n" + keys);
  return box.run("-w w.toml -v baseline " + arguments);
}

std::size_t lines_in(const Sandbox& box, const fs::path& file) {
  return lines(read_file(box / file)).size();
}

constexpr std::string_view server = R"(
server.start = '''
echo $$ >>"$SANDBOX/pids"
setsid sleep 400 & echo $! >>"$SANDBOX/pids"
"$BUILD/app" >answer.new
mv answer.new answer
wait
'''
server.ready = 'test -f answer'
)";

} // namespace

TEST_CASE("input is made once, and set-up comes before each run without being timed") {
  const Sandbox box;
  const Reply reply = run_recipe(box, R"(
input = 'echo >>"$SANDBOX/inputs"; echo data >made'
setup = 'echo >>"$SANDBOX/setups"; sleep 1; cp "$INPUT/made" .'
run = 'echo >>"$SANDBOX/runs"; "$BUILD/app"; grep data made; rm made'
)",
                                 "--runs 1")
                          .exits(0);
  CHECK(lines_in(box, "inputs") == 1);
  CHECK(lines_in(box, "setups") == lines_in(box, "runs"));
  CHECK(reply.cell("baseline").at("value") < 1);
}

TEST_CASE("a step that fails is named") {
  const auto [keys, status, words] = GENERATE(table<std::string, std::string, std::string>(
      {{"input = 'echo no luck >&2; false'", "build-failed", "no luck"},
       {"setup = 'false'", "run-failed", "the set-up"},
       {"verify = 'false'", "wrong-output", "the verification"},
       {R"(setup = 'echo >>"$INPUT/grows"')", "run-failed", "change $INPUT"},
       {"server = { start = 'true', ready = 'false' }", "run-failed", "ended before it was ready"},
       {"server = { start = 'sleep 400', ready = 'true' }", "run-failed",
        "could measure another server"},
       {"server = { start = 'sleep 400', ready = 'false' }", "timeout", "not ready within"}}));
  INFO(keys);
  check_failed(run_recipe(Sandbox(), keys + "\nrun = '\"$BUILD/app\"'", "--timeout 2s")
                   .exits(3)
                   .cell("baseline"),
               status, words);
}

TEST_CASE("files and verification catch wrong output that the run does not print") {
  const std::string check = GENERATE("check = { files = ['*.txt'] }", "verify = 'cat out.txt'");
  const Reply reply = run_recipe(Sandbox(), check + "\nrun = '\"$BUILD/app\" >out.txt'",
                                 "-v wrong=-DRESULT=1 -v other=-DTAG=2")
                          .exits(3);
  check_failed(reply.cell("wrong"), "wrong-output", "differs");
  CHECK(reply.cell("other").at("status") == "ok");
}

TEST_CASE("a server is started, audited and always stopped") {
  const std::string client = GENERATE("cat answer", "false", "sleep 400");
  const Sandbox box;
  const Reply reply =
      run_recipe(box, fmt::format("{}run = '{}'", server, client), "-v retpoline --timeout 2s");
  CHECK(reply.cell("retpoline").at("audit") == (client == "cat answer" ? Json("full") : Json()));
  CHECK(lines_in(box, "pids") >= 2);
  CHECK(box.survivors().empty());
}

TEST_CASE("parameters give a workload each, and share the builds that do not name them") {
  const Sandbox box;
  const std::string keys = R"(parameters = { level = [1, 9], mode = ["a b"] }
run = '"$BUILD/app"; echo "cost: ${level}0 $mode"'
metrics = [{ name = "cost", pattern = '^cost: (\d+) a b', unit = "ms", better = "lower" }])";
  const Reply reply = run_recipe(box, keys).exits(0);
  CHECK(reply.json().at("rows").at(1).at("workload") == "w:level=9:mode=a b");
  CHECK(reply.cell("other", 0).at("value") == 10);
  CHECK(reply.cell("other", 1).at("value") == 90);
  CHECK_THAT(reply.err, Contains("2 from the cache, 2 made"));
  CHECK(
      box.run("--recipes w.toml -w w:level=5 -v baseline").exits(0).cell("baseline").at("value") ==
      50);
}

TEST_CASE("missing packages are named, with the command that installs them") {
  const Sandbox box;
  box.write("app/app.c", "#include <no-such-header.h>\n");
  const Reply reply =
      run_recipe(box, "packages = ['make', 'no-such-package-dev']\nrun = 'true'").exits(3);
  check_failed(reply.cell("baseline"), "build-failed", "apt-get install no-such-package-dev;");
}

} // namespace flagcost::test
