#include "measure/suites/test_harness.hpp"

namespace flagcost::suites {
namespace {

// Those that run other programs come first, since such a program may write JUnit XML or TAP.
const std::array all_test_harnesses{&ctest, &meson, &automake, &libtest, &junit, &prove, &tap};

} // namespace

std::optional<std::string> TestOutput::in_tree(const fs::path& folder) const {
  return is_within(folder, tree) ? std::optional(folder.lexically_relative(tree).string())
                                 : std::nullopt;
}

const TestHarness* harness_of(const TestOutput& output) {
  const auto* const found =
      std::ranges::find_if(all_test_harnesses, [&](const TestHarness* harness) {
        return !harness->read(output).empty();
      });
  return found == all_test_harnesses.end() ? nullptr : *found;
}

std::vector<Test> read_tests(const TestHarness& harness, const TestOutput& output) {
  std::vector<Test> tests = harness.read(output);
  for (Test& test : tests) { // each build has a folder of its own
    test.name = replace_all(test.name, output.tree.string() + "/", "");
  }
  set_keys(tests);
  return tests;
}

} // namespace flagcost::suites
