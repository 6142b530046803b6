#include "helpers/helpers.hpp"

#include <sys/prctl.h>

#include <csignal>

namespace flagcost::test {
namespace {

bool is_alive(const std::string& pid) {
  return kill(std::stoi(pid), 0) == 0;
}

// Starts one descendant in the group and one that leaves the session, and prints their ids.
const std::string forks_two = "sleep 100 & echo $!; setsid sleep 100 & echo $!; ";

} // namespace

TEST_CASE("a command's output and status are captured") {
  const Captured result = shell("/", "pwd; echo $LC_ALL >&2; cat; exit 3");
  CHECK(result.out == "/\n");
  CHECK(result.err == "C\n");
  CHECK(describe(result.outcome) == "exited with status 3");
  CHECK(describe(shell("/", "kill -SEGV $$").outcome) == "was killed by SIGSEGV");
  CHECK(describe(capture({.arguments = {"/no/such/program"}}).outcome) ==
        "could not be started: No such file or directory");
}

TEST_CASE("arguments and variables reach a command as they are") {
  const Captured result =
      capture({.arguments = {"sh", "-c", R"(printf '[%s]' "$@" "$A" "${HOME-unset}")", "sh", "a b",
                             "", "\"q\"", "$HOME", "é"},
               .environment = {{"A", "x:y z"}, {"HOME", std::nullopt}}});
  CHECK(result.out == "[a b][][\"q\"][$HOME][é][x:y z][unset]");
}

TEST_CASE("prctl calls apply to the command, and one that fails keeps it from starting") {
  Command command{.arguments = {"cat", "/proc/self/timerslack_ns"},
                  .prctl_calls = {{PR_SET_TIMERSLACK, {1234}}}};
  CHECK(capture(command).out == "1234\n");
  command.prctl_calls.push_back({PR_SET_DUMPABLE, {7}});
  CHECK(describe(capture(command).outcome) == "could not be started: Invalid argument");
}

TEST_CASE("a time-out ends the whole tree") {
  const Captured result =
      capture({.arguments = {"sh", "-c", forks_two + "sleep 100"}, .timeout_seconds = 1});
  CHECK(result.outcome.ending == Ending::timed_out);
  REQUIRE(lines(result.out).size() == 2);
  for (const auto& pid : lines(result.out)) {
    CHECK_FALSE(is_alive(pid));
  }
}

TEST_CASE("descendants that outlive a command are ended and counted") {
  const Captured result = shell("/", forks_two + "sleep 0.2");
  CHECK(result.ok());
  CHECK(result.outcome.survivors == 2);
  for (const auto& pid : lines(result.out)) {
    CHECK_FALSE(is_alive(pid));
  }
}

TEST_CASE("endless output is cut off") {
  const Captured result = capture(
      {.arguments = {"sh", "-c", "while :; do echo 0123456789; done"}, .output_limit = 10'000});
  CHECK(result.outcome.ending == Ending::too_much_output);
}

TEST_CASE("peak memory is the command's own and not its parent's") {
  const std::string ballast(std::size_t{200} << 20U, 'x');
  CHECK(capture({.arguments = {"true"}}).outcome.peak_kib < 10'000);
  const Captured large = shell("/", "dd if=/dev/zero of=/dev/null bs=64M count=1");
  CHECK(large.outcome.peak_kib > 64'000);
  CHECK(large.outcome.peak_kib < static_cast<std::int64_t>(ballast.size() / 2048));
}

TEST_CASE("a paused command does nothing until it is resumed") {
  const TemporaryFolder folder;
  Process process({.arguments = {"touch", "ran"}, .folder = folder.path(), .start_paused = true});
  CHECK_FALSE(process.wait_for(std::chrono::milliseconds(200)));
  CHECK_FALSE(fs::exists(folder / "ran"));
  process.resume();
  CHECK(succeeded(process.wait()));
  CHECK(fs::exists(folder / "ran"));
}

} // namespace flagcost::test
