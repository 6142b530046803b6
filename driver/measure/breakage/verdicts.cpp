#include "measure/breakage/verdicts.hpp"

#include "base/support/pattern.hpp"
#include "base/support/quantity.hpp"

#include <span>
#include <unordered_set>

namespace flagcost::breakage {
namespace {

using suites::Test;
using suites::Verdict;

// Picks the line that most likely says why a test failed. It is none that the baseline prints too.
std::string failure_excerpt(std::string_view output, std::string_view of_baseline) {
  static const Pattern passing(
      R"(\bPASS(ED)?\b|\bPassed\b|^ok\b|^(g?make|ninja)\b|^\W*$| 0 (?i:fail))");
  static const Pattern failing(
      R"((?i)\bfail|\berror\b|\bassert|^not ok|\bexpected|\bmismatch|Sanitizer)");
  constexpr std::size_t longest = 300;
  std::unordered_set<std::string_view> usual;
  while (!of_baseline.empty()) {
    usual.insert(take_line(of_baseline));
  }
  std::string_view last;
  std::string_view of_harness;
  while (!output.empty()) {
    const std::string_view line = take_line(output);
    const std::string_view start = trim(line).substr(0, longest);
    if (line.starts_with("CTest says") || line.starts_with("Meson says")) {
      of_harness = start;
    } else if (!usual.contains(line) && !passing.find(start, 0)) {
      if (failing.find(start, 0)) {
        return std::string(start);
      }
      last = start;
    }
  }
  return join(distinct({std::string(of_harness), std::string(last)}), ": ");
}

// Whether the test's name is a word of a command that led to the fault, or of a function on its
// stack. Google Test calls that GROUP_NAME_Test.
bool belongs_to(const Fault& fault, const Test& test) {
  const auto is_named = [&](const StackFrame& frame) {
    return frame.function == test.name || frame.function == "test_" + test.name ||
           contains(frame.function, fmt::format("{}_{}_Test::", test.group, test.name));
  };
  const auto names_it = [&](const std::string& command) {
    return !command.starts_with("/bin/sh -ec ") &&
           (contains(" " + command, " " + test.name + " ") ||
            contains(command, "/" + test.name + " "));
  };
  return std::ranges::any_of(fault.cause.stack, is_named) ||
         std::ranges::any_of(fault.commands | std::views::take(2), names_it);
}

// Leaves out each word that starts with a digit, such as 0x7f3a or 12.5ms, but not sse2.
std::string without_numbers(std::string_view name) {
  static const Pattern number(R"(\b\d\w*)");
  std::string rest;
  while (const auto found = number.find(name, 0)) {
    rest += name.substr(0, static_cast<std::size_t>(found->data() - name.data()));
    name = {found->end(), name.end()};
  }
  return rest.append(name);
}

// Make goes on after a failure, and names each target that has failed.
Strings failed_targets(const TestRun& run) {
  static const Pattern failure(R"(^g?make(?:\[\d+])?: \*\*\* \[(.*)] )");
  return distinct(transformed(lines(run.printed), [](const std::string& line) {
    return std::string(failure.find(line, 1).value_or(""));
  }));
}

using TestsByKey = std::map<std::string, const Test*>;

// In one stream of results, a crash shifts the count of tests that share a name. So each of those
// is paired with the next of its name in the baseline, or better with the next of its name and
// number.
void pair_in_order(const std::vector<Test>& usual, const std::vector<Test>& tests,
                   TestsByKey& pairs) {
  std::map<std::string_view, std::vector<const Test*>> by_name;
  for (const Test& test : usual) {
    by_name[test.name].push_back(&test);
  }
  const Test* next = usual.data();
  for (const Test& test : tests) {
    const std::vector<const Test*>& namesakes = by_name[test.name];
    const std::span ahead(namesakes.size() == 1 ? namesakes.begin()
                                                : std::ranges::lower_bound(namesakes, next),
                          namesakes.end());
    if (!ahead.empty()) {
      const auto* const numbered = find_by(ahead, test.number, &Test::number);
      next = numbered ? *numbered : ahead.front();
      pairs.try_emplace((next++)->key, &test);
    }
  }
}

// Returns the result of each of the baseline's tests that has one.
TestsByKey pair_tests(const TestRun& baseline, const TestRun& run) {
  TestsByKey pairs;
  if (baseline.harness && baseline.harness->is_one_process) {
    pair_in_order(baseline.tests, run.tests, pairs);
  } else {
    std::ranges::for_each(run.tests, [&](const Test& test) { pairs[test.key] = &test; });
  }
  // A name may hold an address or a time. So one that has gone is paired with a new one that
  // differs only in its numbers.
  std::set<const Test*> paired;
  std::multimap<std::string, std::string> gone; // the keys, by their names without numbers
  for (const Test& test : baseline.tests) {
    if (pairs.contains(test.key)) {
      paired.insert(pairs.at(test.key));
    } else {
      gone.emplace(without_numbers(test.name), test.key);
    }
  }
  for (const Test& test : run.tests) {
    const auto [first, last] = paired.contains(&test)
                                   ? std::pair(gone.end(), gone.end())
                                   : gone.equal_range(without_numbers(test.name));
    if (first != last) {
      pairs[gone.extract(first).mapped()] = &test;
    }
  }
  return pairs;
}

class Comparison {
public:
  Comparison(const TestRun& baseline, const TestRun& run)
      : _baseline(baseline), _run(run), _faults(added_faults(run.faults, baseline.faults)) {}

  Verdicts of_all() {
    _results = pair_tests(_baseline, _run);
    Verdicts verdicts;
    std::vector<const Test*> failed;
    std::vector<const Test*> absent;
    const bool has_stopped = !_faults.empty() || !succeeded(_run.outcome);
    bool follows_a_result = true;
    for (const Test& test : _baseline.tests) {
      const Test* const result = result_of(test.key);
      if (test.verdict != Verdict::passed) {
        // There is nothing to compare with.
      } else if (result && result->verdict == Verdict::passed) {
        verdicts.passed.insert(test.key);
      } else if (result ? result->verdict == Verdict::failed
                        : has_stopped && was_stopped(test, follows_a_result)) {
        failed.push_back(&test);
      } else {
        absent.push_back(&test);
      }
      // A program that exits after a failed test has not begun the next.
      follows_a_result = result && (result->verdict != Verdict::failed || !_faults.empty() ||
                                    _run.outcome.ending != Ending::exited);
    }
    const bool is_unexplained =
        failed.empty() && (absent.empty() ? is_newly_failing() : is_newly_stopped(absent));
    if (is_unexplained) {
      verdicts.failed.emplace_back(key_of_command, cause_of_command());
    } else if (failed.empty()) {
      verdicts.passed.insert(key_of_command);
      verdicts.stray = transformed(unexpected_faults(), &Fault::cause);
      failed = std::exchange(absent, {}); // nothing has kept them from running
    }
    verdicts.unreached = transformed(absent, &Test::key);
    const std::vector<const Fault*> faults = faults_for(failed);
    for (std::size_t index = 0; index < failed.size(); ++index) {
      verdicts.failed.emplace_back(failed[index]->key, faults[index]
                                                           ? faults[index]->cause
                                                           : reported_cause(failed[index]->key));
    }
    return verdicts;
  }

  Verdicts of_one(const std::string& key) {
    _results[key] = find_by(_run.tests, key, &Test::key);
    const Test* const result = result_of(key);
    if (!result) {
      return {};
    }
    if (result->verdict == Verdict::passed) {
      return {.passed = {key}};
    }
    return {.failed = {{key, _faults.empty() ? reported_cause(key) : most_telling(_faults).cause}}};
  }

private:
  const Test* result_of(const std::string& key) const {
    return _results.contains(key) ? _results.at(key) : nullptr;
  }

  // Whether a test that has no result was under way when its process ended.
  bool was_stopped(const Test& test, bool follows_a_result) const {
    if (!_run.compiler_errors.empty() && _faults.empty()) {
      return false;
    }
    return _baseline.harness->is_one_process
               ? follows_a_result
               : std::ranges::any_of(_faults, [&](auto& fault) { return belongs_to(fault, test); });
  }

  // Leaves out the processes whose command dies in the baseline too, if in another way.
  std::vector<Fault> unexpected_faults() const {
    return filtered(_faults, [&](const Fault& fault) {
      return !find_by(_baseline.faults, fault.cause.command,
                      [](const Fault& one) { return one.cause.command; });
    });
  }

  // If the command fails in the baseline too, its status tells nothing, and other signs must.
  bool is_newly_failing() const {
    const bool has_new_sign = !unexpected_faults().empty() ||
                              !without(failed_targets(_run), failed_targets(_baseline)).empty();
    return !succeeded(_run.outcome) &&
           (succeeded(_baseline.outcome) || (_baseline.harness && has_new_sign));
  }

  bool is_newly_stopped(const std::vector<const Test*>& absent) const {
    const bool are_skipped = std::ranges::all_of(
        absent, [&](const Test* test) { return result_of(test->key) != nullptr; });
    return (!succeeded(_run.outcome) && (succeeded(_baseline.outcome) || !are_skipped)) ||
           (!_faults.empty() && !are_skipped);
  }

  // Gives each test its own fault where that is clear, and else none.
  std::vector<const Fault*> faults_for(const std::vector<const Test*>& failed) const {
    std::vector<const Fault*> found(failed.size());
    const bool is_in_order =
        _run.harness && _run.harness->is_one_process && _faults.size() == failed.size();
    const bool are_alike =
        _faults.size() >= failed.size() && std::ranges::all_of(_faults, [&](const Fault& fault) {
          return fault.cause.place == _faults.front().cause.place;
        });
    for (std::size_t index = 0; index < failed.size() && !_faults.empty(); ++index) {
      const auto own = std::ranges::find_if(
          _faults, [&](auto& fault) { return belongs_to(fault, *failed[index]); });
      if (own != _faults.end()) {
        found[index] = &*own;
      } else if (is_in_order) {
        found[index] = &_faults[index];
      } else if (failed.size() == 1 || are_alike) {
        found[index] = &most_telling(_faults);
      }
    }
    return found;
  }

  const Cause* new_compiler_error() const {
    return first_new_error(_run.compiler_errors, _baseline.compiler_errors);
  }

  Cause reported_cause(const std::string& key) const {
    const Test* const result = result_of(key);
    if (result && result->verdict == Verdict::skipped) {
      return {.text = "it is skipped"};
    }
    if (const Cause* error = new_compiler_error()) {
      return *error;
    }
    const std::string excerpt = result ? failure_excerpt(result->output, "") : "";
    if (!excerpt.empty()) {
      return {.text = excerpt};
    }
    return succeeded(_run.outcome) ? Cause{.text = result ? "it fails" : "it is not run"}
                                   : cause_of_ending();
  }

  Cause cause_of_ending() const {
    if (_run.outcome.ending == Ending::timed_out) {
      return {.check = Check::hang,
              .text = "the tests did not end within " + format_duration(_run.outcome.wall_seconds)};
    }
    Cause cause{.text = join(distinct({"the tests " + describe(_run.outcome),
                                       failure_excerpt(_run.printed, _baseline.printed)}),
                             ": ")};
    cause.text += blames_watch(_run.printed) ? "; if they need ptrace or sudo, add --no-watch" : "";
    return cause;
  }

  Cause cause_of_command() const {
    if (!_faults.empty()) {
      return most_telling(_faults).cause;
    }
    return new_compiler_error() ? *new_compiler_error() : cause_of_ending();
  }

  const TestRun& _baseline;
  const TestRun& _run;
  std::vector<Fault> _faults; // those that the baseline lacks
  TestsByKey _results;
};

} // namespace

Verdicts compare_tests(const TestRun& baseline, const TestRun& run) {
  return Comparison(baseline, run).of_all();
}

Verdicts compare_test(const TestRun& baseline, const TestRun& run, const std::string& key) {
  return Comparison(baseline, run).of_one(key);
}

Verdicts judge_alone(const TestRun& run) {
  TestRun flawless{
      .outcome = {.ending = Ending::exited}, .harness = run.harness, .tests = run.tests};
  for (Test& test : flawless.tests) {
    test.verdict = test.verdict == Verdict::failed ? Verdict::passed : test.verdict;
  }
  return compare_tests(flawless, run);
}

} // namespace flagcost::breakage
