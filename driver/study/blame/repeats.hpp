#pragma once

#include "study/blame/trials.hpp"

namespace flagcost::blame {

using Failures = decltype(Verdicts::failed);

inline Strings keys_of(const Failures& failures) {
  return transformed(failures, &Failures::value_type::first);
}

// Runs failed tests again, to tell those that follow the flags from those that come and go.
class Repeats {
public:
  // The latter are added to `unsteady`.
  Repeats(Trials& trials, std::vector<UnsteadyTest>& unsteady)
      : _trials(trials), _unsteady(unsteady) {}

  // Returns the failures that come every time under the trial, and clearly less often under its
  // baseline.
  Failures steady_among(Failures failures, const Trial& trial);

  // Whether a test that has just failed under the trial passes when it is run again. Only a test
  // that has once failed under the baseline gets that chance.
  bool was_chance(const std::string& key, const Trial& trial);

private:
  Trials& _trials;
  std::vector<UnsteadyTest>& _unsteady;
  std::set<std::string> _unsteady_keys;
  std::set<std::string> _failed_in_baseline; // the keys
};

} // namespace flagcost::blame
