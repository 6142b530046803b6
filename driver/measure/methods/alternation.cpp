#include "measure/method.hpp"

namespace flagcost::measure {
namespace {

// Runs the variants of a round one after the other, each with the machine to itself.
class Alternation : public Method {
public:
  MethodId id() const override { return MethodId::alternate; }

  Strings accept(Runner& /*runner*/, const Strings& variants,
                 Progress& /*progress*/) const override {
    return variants;
  }

  void run_round(run::Executor& executor, std::vector<run::RunRequest> requests,
                 const OnAttempt& on_attempt) const override {
    for (const auto& request : requests) {
      on_attempt(request.variant, executor.run_alone(request));
    }
  }

  double seconds_used_by(const RunRecord& run) const override { return run.wall_seconds; }

  // The closer in time the two runs of a pair are, the better the pair cancels the machine's drift.
  // So a very slow variant should not stand between the baseline and the other variants.
  bool needs_separate_rounds(double relative_length) const override { return relative_length > 3; }
};

} // namespace

const Method& alternation() {
  static const Alternation method;
  return method;
}

} // namespace flagcost::measure
