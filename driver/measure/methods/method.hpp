#pragma once

#include "base/support/progress.hpp"
#include "measure/run/executor.hpp"

namespace flagcost::measure {

class Runner;

// A reason why a way of measuring would give wrong numbers.
using Objection = std::optional<std::string>;

// A way to turn builds into paired samples. Each method is one file in methods/, and one entry in
// the list in method.cpp. docs/method.md explains them.
class Method {
public:
  using OnAttempt = std::function<void(const std::string& variant, const run::Attempt& attempt)>;

  virtual ~Method() = default;

  virtual MethodId id() const = 0;

  // Returns those of the variants that it can measure rightly. They are warmed up and have one
  // baseline, which is not among them. It may make further warm-up and pilot runs to find out.
  virtual Strings accept(Runner& runner, const Strings& variants, Progress& progress) const = 0;

  // Runs each request once, and reports each attempt as soon as it has ended.
  virtual void run_round(Runner& runner, std::vector<run::RunRequest> requests,
                         const OnAttempt& on_attempt) const = 0;

  // Returns how much of the time limit a stored run has used.
  virtual double seconds_used_by(const RunRecord& run) const = 0;

  // Whether a variant that takes this many times as long as its baseline would disturb the others
  // in a round, and so gets rounds with the other slow variants only.
  virtual bool needs_separate_rounds(double /*relative_length*/) const { return false; }
};

const Method& slices();
const Method& lockstep();
const Method& alternation();

// Throws Error for `automatic`, which is no method.
const Method& method_with(MethodId id);

// The variants to measure, each with its method. A baseline needs none.
using MethodsByVariant = std::map<std::string, MethodId>;

// Gives a method to each variant that is no baseline and has none yet.
MethodsByVariant choose_methods(Runner& runner, MethodsByVariant variants, Progress& progress);

} // namespace flagcost::measure
