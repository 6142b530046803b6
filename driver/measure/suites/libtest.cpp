#include "base/support/pattern.hpp"
#include "measure/suites/test_harness.hpp"

#include <span>

// Rust's own harness, as `cargo test` runs it:
//
//          Running unittests src/lib.rs (target/release/deps/app-1f2e)
//     test sums::wrap ... FAILED
//     ---- sums::wrap stdout ----
namespace flagcost::suites {
namespace {

std::vector<Test> read_libtest(const TestOutput& output) {
  static const Pattern program(
      R"(^ +(?:Running (?:unittests )?|(?=Doc-tests ))(.+?)(?: \(.*\))?$)");
  static const Pattern result(
      R"(^test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. (ok|FAILED|ignored)\b)");
  static const Pattern heading(R"(^---- (.+) stdout ----$)");
  static const Pattern start(R"(^running \d+ tests?$)");
  std::vector<Test> tests;
  std::string group;
  std::optional<std::size_t> first; // of the program at hand
  Test* described = nullptr;        // the one whose output these lines are
  for (std::string_view rest = output.printed; !rest.empty();) {
    const std::string_view line = take_short_line(rest);
    if (const auto file = program.find(line, 1)) {
      group = *file;
    } else if (start.find(line, 0)) {
      first = tests.size();
      described = nullptr;
    } else if (const auto failed = first ? heading.find(line, 1) : std::nullopt) {
      const auto own = std::span(tests).subspan(*first);
      described = find_by(own, *failed, &Test::name);
    } else if (line == "failures:" || line.starts_with("test result: ")) {
      described = nullptr;
    } else if (described) {
      described->output.append(line) += '\n';
    } else if (const auto word = first ? result.find(line, 2) : std::nullopt) {
      Test& test = tests.emplace_back(Test{std::string(*result.find(line, 1)), group});
      if (*word != "ok") {
        test.verdict = *word == "FAILED" ? Verdict::failed : Verdict::skipped;
      }
    }
  }
  return tests;
}

} // namespace

const TestHarness libtest{"libtest", read_libtest};

} // namespace flagcost::suites
