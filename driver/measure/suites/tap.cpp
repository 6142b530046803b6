#include "base/support/pattern.hpp"
#include "measure/suites/test_harness.hpp"

// The Test Anything Protocol: lines like "not ok 2 - name # TODO reason". Under `prove`, which sums
// those up, each file is a test.
namespace flagcost::suites {
namespace {

std::vector<Test> read_prove(const TestOutput& output) {
  static const Pattern file(R"(^(?:\[[\d:]+\] )?(\S+) \.{2,}( |$))");
  static const Pattern summed_up(R"(^(\S+) +\(Wstat: )");
  std::vector<Test> tests;
  Test* last = nullptr; // the one that the present line tells of
  bool has_result = false;
  for (std::string_view rest = output.printed; !rest.empty();) {
    const std::string_view line = take_short_line(rest);
    if (const auto name = file.find(line, 1)) {
      last = &tests.emplace_back(
          Test{.name = std::string(*name),
               .verdict = contains(line, " skipped") ? Verdict::skipped : Verdict::passed});
    } else if (const auto doubtful = summed_up.find(line, 1)) {
      last = find_by(tests, *doubtful, &Test::name);
      if (last && !contains(line, "Wstat: 0 ")) {
        last->verdict = Verdict::failed;
      }
    } else if (last && (line.starts_with("  Failed test") || line.starts_with("  Parse errors"))) {
      last->verdict = Verdict::failed;
    } else if (last) {
      last->output.append(line) += '\n';
    }
    has_result = has_result || line.starts_with("Result: ");
  }
  return has_result ? tests : std::vector<Test>();
}

std::vector<Test> read_tap_lines(const TestOutput& output) {
  static const Pattern result(
      R"(^(?:not )?ok(?: +(\d+))?(?: +-)?(?: +(.*?))??(?: +# *((?i)skip|todo).*)? *$)");
  static const Pattern sign(R"(^(1\.\.\d+|TAP version \d+|(not )?ok 1)( |$))");
  std::vector<Test> tests;
  bool is_tap = false; // a bare "ok" could be anything
  for (std::string_view rest = output.printed; !rest.empty();) {
    const std::string_view line = take_short_line(rest);
    is_tap = is_tap || sign.find(line, 0);
    if (!result.find(line, 0)) {
      if (!tests.empty() && tests.back().verdict == Verdict::failed) {
        tests.back().output.append(line) += '\n';
      }
      continue;
    }
    const auto part = [&](std::size_t group) {
      return std::string(result.find(line, group).value_or(""));
    };
    Test& test = tests.emplace_back(
        Test{.name = part(2), .output = std::string(line) + '\n', .number = part(1)});
    if (test.name.empty()) {
      test.name = trim("test " + part(1));
    }
    if (!part(3).empty()) {
      test.verdict = Verdict::skipped;
    } else if (line.starts_with("not")) {
      test.verdict = Verdict::failed;
    }
  }
  return is_tap ? tests : std::vector<Test>();
}

} // namespace

const TestHarness prove{"prove", read_prove};
const TestHarness tap{"TAP", read_tap_lines, true};

} // namespace flagcost::suites
