#pragma once

#include "measure/suites/harness.hpp"

// A project's tests have a harness too, which names them and tells their results. Each is one file
// here, and one entry in the list in test_harness.cpp.
namespace flagcost::suites {

enum class Verdict : std::uint8_t { passed, failed, skipped };

// What one run says of one test.
struct Test {
  std::string name;
  std::string group; // tells tests of one name apart: the folder within the build, or a class
  Verdict verdict = Verdict::passed;
  std::string output;   // what it printed if it failed, and how it ended
  std::string selector; // a command that runs it alone from the top of the build, if there is one
  std::string key;      // is the same in every run, and unique within one; read_tests sets it
  std::string number;   // within its program, if the harness counts so
};

// What a test command has left.
struct TestOutput {
  std::string_view printed;      // without colours
  std::vector<fs::path> written; // the files, sorted
  fs::path tree;                 // of the build

  // Returns a folder's path from the top of the build, or nothing if it lies elsewhere.
  std::optional<std::string> in_tree(const fs::path& folder) const;
};

// Like take_line, but cuts a line that is too long to be a harness's own.
inline std::string_view take_short_line(std::string_view& text) {
  constexpr std::size_t longest = 2000;
  return take_line(text).substr(0, longest);
}

struct TestHarness {
  std::string_view name;
  // Returns no tests if the output is not of this harness.
  std::vector<Test> (*read)(const TestOutput& output) = nullptr;
  // Its tests run one after the other in one process, so a crash hides its own test and the rest.
  bool is_one_process = false;
};

extern const TestHarness ctest;
extern const TestHarness meson;
extern const TestHarness automake;
extern const TestHarness libtest;
extern const TestHarness junit;
extern const TestHarness prove;
extern const TestHarness tap;

// Returns the first harness that finds tests in the output, or null.
const TestHarness* harness_of(const TestOutput& output);

std::vector<Test> read_tests(const TestHarness& harness, const TestOutput& output);

} // namespace flagcost::suites
