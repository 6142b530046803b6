#include "base/support/pattern.hpp"
#include "base/support/shell_words.hpp"
#include "measure/suites/test_harness.hpp"

// Automake's parallel harness leaves a .trs file with the result and a .log file with the output of
// each test. Its older, serial one only prints lines like "PASS: name".
namespace flagcost::suites {
namespace {

Verdict automake_verdict(std::string_view result) {
  if (result == "PASS" || result == "XFAIL") {
    return Verdict::passed;
  }
  return result == "SKIP" ? Verdict::skipped : Verdict::failed;
}

// A test that speaks TAP has a result for each of its checks, and then one for them all.
std::optional<Verdict> verdict_in_trs(const fs::path& file) {
  static const Pattern result(R"(^:(global-)?test-result: *(\w+))");
  std::optional<Verdict> verdict;
  for (const std::string& line : lines(read_file(file))) {
    if (const auto name = result.find(line, 2); name && line.starts_with(":global-")) {
      return automake_verdict(*name);
    } else if (name && verdict != Verdict::failed) { // NOLINT(readability-else-after-return)
      verdict = automake_verdict(*name);
    }
  }
  return verdict;
}

// The name in the Makefile may have folders, and an extension that the files lack. The log's last
// lines give it, as in "FAIL sub/name.sh (exit status: 1)" or "FAIL: sub/name.test 2 - text".
std::string name_in_log(const std::string& log, const fs::path& trs) {
  static const Pattern result(R"(^(?:X?PASS|X?FAIL|SKIP|ERROR):? (\S+))");
  std::string stem = trs.stem();
  const Strings all = lines(log);
  for (const std::string& line : std::views::reverse(all)) {
    if (const fs::path name = result.find(line, 1).value_or("");
        name.filename() == stem || name.stem() == stem) {
      return name;
    }
  }
  return stem;
}

std::vector<Test> read_parallel_automake(const TestOutput& output) {
  constexpr std::size_t log_tail = 65'536;
  std::vector<Test> tests;
  for (const fs::path& trs : output.written) {
    const auto verdict = trs.extension() == ".trs" ? verdict_in_trs(trs) : std::nullopt;
    if (!verdict) {
      continue;
    }
    const fs::path log_file = fs::path(trs).replace_extension(".log");
    const std::string log = fs::exists(log_file) ? read_tail(log_file, log_tail) : "";
    const std::string name = name_in_log(log, trs);
    fs::path makefile = trs;
    for (const fs::path& step : fs::path(name).lexically_normal()) {
      makefile = step.empty() ? makefile : makefile.parent_path();
    }
    const auto folder = output.in_tree(makefile);
    // Unlike `check`, this target leaves the folders below alone.
    tests.push_back(
        {name, folder.value_or(""), *verdict, log,
         folder ? quote_words({"make", "-C", *folder, "check-am", "TESTS=" + name}) : ""});
  }
  return tests;
}

std::vector<Test> read_serial_automake(const TestOutput& output) {
  static const Pattern result(R"(^(X?PASS|X?FAIL|SKIP): (\S+)$)");
  static const Pattern summary(
      R"(^(All )?\d+ (of \d+ )?tests? (passed|failed|behaved|did not behave))");
  std::vector<Test> tests;
  std::string printed; // since the last result
  bool has_summary = false;
  for (std::string_view rest = output.printed; !rest.empty();) {
    const std::string_view line = take_short_line(rest);
    printed.append(line) += '\n';
    if (const auto name = result.find(line, 2)) {
      tests.push_back({std::string(*name), "", automake_verdict(line.substr(0, line.find(':'))),
                       std::exchange(printed, "")});
    }
    has_summary = has_summary || summary.find(line, 0);
  }
  return has_summary ? tests : std::vector<Test>();
}

std::vector<Test> read_automake(const TestOutput& output) {
  const std::vector<Test> tests = read_parallel_automake(output);
  return tests.empty() ? read_serial_automake(output) : tests;
}

} // namespace

const TestHarness automake{"Automake", read_automake};

} // namespace flagcost::suites
