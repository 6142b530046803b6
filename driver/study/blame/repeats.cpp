#include "study/blame/repeats.hpp"

namespace flagcost::blame {
namespace {

// The first run counts too. Six failures in a row, beside six passes of the baseline, come about by
// chance once in 4,000 times at most. Each failure of the baseline takes two more runs to outweigh.
constexpr unsigned usual_runs = 6;
constexpr unsigned runs_of_slow_tests = 4;
constexpr unsigned runs_per_baseline_failure = 2;
constexpr unsigned most_baseline_failures = 3;

// A pass under the variant always counts. A failure counts only if the baseline ran the test too,
// which another failure can prevent.
void count_run(UnsteadyTest& count, const std::string& key, const Verdicts& baseline,
               const Verdicts& variant) {
  const Cause* const failure = variant.cause_of(key);
  if (variant.passed.contains(key) ||
      (failure && (baseline.passed.contains(key) || baseline.cause_of(key)))) {
    ++count.runs;
    count.baseline_failures += baseline.cause_of(key) ? 1 : 0;
    count.failures += failure ? 1 : 0;
  }
  // Of one test alone, it is certain which process belongs to it.
  count.cause = failure ? *failure : count.cause;
}

} // namespace

// The order changes with each round, so that a test that fails every second time does not seem to
// follow the flags.
Failures Repeats::steady_among(Failures failures, const Trial& trial) {
  constexpr double slow_seconds = 30;
  constexpr unsigned most_rounds = 2 * usual_runs + most_baseline_failures;
  const auto is_unsteady = [&](const auto& one) { return _unsteady_keys.contains(one.first); };
  std::erase_if(failures, is_unsteady);
  if (failures.empty() || trial.build.failure) {
    return failures;
  }
  Strings open = keys_of(failures);
  _trials.try_alone(trial, open);
  std::map<std::string, UnsteadyTest> counts;
  for (const auto& [key, cause] : failures) {
    counts[key] = {_trials.name_of(key), 1, 1, 0, cause};
  }
  const Stopwatch clock;
  for (unsigned round = 0; !open.empty() && round < most_rounds; ++round) {
    std::array<Verdicts, 2> sides; // the baseline's, and the variant's
    for (const unsigned side : {round % 2, 1 - round % 2}) {
      sides.at(side) = _trials.run_some(side == 0 ? _trials.baseline() : trial, open);
    }
    const unsigned enough = clock.seconds() < slow_seconds ? usual_runs : runs_of_slow_tests;
    std::erase_if(open, [&](const std::string& key) {
      UnsteadyTest& count = counts.at(key);
      count_run(count, key, sides[0], sides[1]);
      if (count.baseline_failures > 0) {
        _failed_in_baseline.insert(key);
      }
      if (count.failures < count.runs || count.baseline_failures > most_baseline_failures) {
        _unsteady_keys.insert(key);
        _unsteady.push_back(count);
        return true;
      }
      return count.runs >= enough + runs_per_baseline_failure * count.baseline_failures;
    });
  }
  std::erase_if(failures, is_unsteady);
  for (auto& [key, cause] : failures) {
    cause = counts.at(key).cause;
  }
  return failures;
}

bool Repeats::was_chance(const std::string& key, const Trial& trial) {
  return _failed_in_baseline.contains(key) &&
         std::ranges::any_of(std::views::iota(1U, usual_runs), [&](unsigned /*run*/) {
           return _trials.run_some(trial, {key}).passed.contains(key);
         });
}

} // namespace flagcost::blame
