#include "base/support/pattern.hpp"
#include "base/support/shell_words.hpp"
#include "measure/suites/test_harness.hpp"

// CTest prints a line when a test starts and one when it ends. The output of a failed test follows
// that, or under --verbose comes before it with the test's number on each line.
namespace flagcost::suites {
namespace {

std::string ctest_command(const std::string& folder, const std::string& name) {
  std::string pattern;
  for (const char letter : name) {
    pattern +=
        contains(R"(\^$.|?*+()[])", {&letter, 1}) ? std::string{'\\', letter} : std::string{letter};
  }
  return fmt::format("cd {} && ctest -R {}", quote_word(folder), quote_word("^" + pattern + "$"));
}

// Dots lie between a test's name and its result.
std::string_view result_after(const std::string& name, std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(" .", name.size()), text.size()));
}

Verdict ctest_verdict(std::string_view result) {
  if (result.starts_with("Passed")) {
    return Verdict::passed;
  }
  return result.starts_with("***Skipped") || contains(result, "(Disabled)") ? Verdict::skipped
                                                                            : Verdict::failed;
}

std::vector<Test> read_ctest(const TestOutput& output) {
  static const Pattern start(R"(^ +Start +(\d+): (.+))");
  static const Pattern end(R"(^ *(?:\d+/\d+)? +Test +#(\d+): (.+?)(?: +[\d.]+ sec)?$)");
  static const Pattern numbered(R"(^(\d+): (.*))");
  constexpr std::string_view project = "Test project ";
  std::vector<Test> tests;
  std::map<std::string_view, std::size_t> by_number; // within the present project
  std::optional<std::string> folder;
  bool is_in_project = false;
  bool lacks_fixture = false; // the test that ends next was not run, as another has failed
  Test* printing = nullptr;   // the failed test whose output follows
  const auto test_in = [&](const Pattern& pattern, std::string_view line) -> Test* {
    const auto found = by_number.find(pattern.find(line, 1).value_or(""));
    return found == by_number.end() ? nullptr : &tests[found->second];
  };
  for (std::string_view rest = output.printed; !rest.empty();) {
    const std::string_view line = take_short_line(rest);
    // A failed test may print the output of a CTest of its own.
    if (line.starts_with(project) && !printing) {
      folder = output.in_tree(line.substr(project.size()));
      by_number.clear();
      is_in_project = true;
    } else if (const auto number = is_in_project ? start.find(line, 1) : std::nullopt) {
      const std::string name(start.find(line, 2).value_or(""));
      if (by_number.try_emplace(*number, tests.size()).second) { // --repeat starts it again
        tests.push_back({name, folder.value_or(""), Verdict::failed, "",
                         folder ? ctest_command(*folder, name) : ""});
      }
      printing = nullptr;
    } else if (Test* const ended = test_in(end, line)) {
      const std::string_view result = result_after(ended->name, end.find(line, 2).value_or(""));
      ended->verdict =
          std::exchange(lacks_fixture, false) ? Verdict::skipped : ctest_verdict(result);
      ended->output.insert(0,
                           fmt::format("CTest says {}\n", trim(replace_all(result, "***", " "))));
      printing = ended->verdict == Verdict::failed ? ended : nullptr;
    } else if (line.starts_with("Failed test dependencies:")) {
      lacks_fixture = true;
    } else if (contains(line, "% tests passed") || line.starts_with("The following tests")) {
      printing = nullptr;
    } else if (printing) {
      printing->output.append(line) += '\n';
    } else if (Test* const verbose = test_in(numbered, line)) {
      verbose->output.append(numbered.find(line, 2).value_or("")) += '\n';
    }
  }
  return tests;
}

} // namespace

const TestHarness ctest{"CTest", read_ctest};

} // namespace flagcost::suites
