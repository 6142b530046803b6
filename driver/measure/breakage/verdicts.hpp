#pragma once

#include "measure/breakage/test_bench.hpp"

// Compares a run of the tests with the baseline's.
namespace flagcost::breakage {

// Tests are known by their keys. These two stand beside those that a harness gives.
inline constexpr const char* key_of_build = "build";
inline constexpr const char* key_of_command = "command";

struct Verdicts {
  std::vector<std::pair<std::string, Cause>> failed; // in the order of the baseline's tests
  std::set<std::string> passed;
  Strings unreached;        // the tests that a failure has kept from running
  std::vector<Cause> stray; // what has stopped processes although no test has failed

  // Whether each test has had its say.
  bool is_complete() const { return unreached.empty() && !cause_of(key_of_command); }

  const Cause* cause_of(const std::string& key) const {
    const auto* found = find_by(failed, key, &std::pair<std::string, Cause>::first);
    return found ? &found->second : nullptr;
  }
};

// Judges the tests that the baseline passes. If none of them explains a failure of the command,
// that is a failed test itself.
Verdicts compare_tests(const TestRun& baseline, const TestRun& run);

// The same for a run of one test alone. It gets no verdict if the harness has not run it.
Verdicts compare_test(const TestRun& baseline, const TestRun& run, const std::string& key);

// Judges all tests of a baseline.
Verdicts judge_alone(const TestRun& run);

} // namespace flagcost::breakage
