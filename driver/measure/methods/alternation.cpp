#include "measure/methods/runner.hpp"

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

  void run_round(Runner& runner, std::vector<run::RunRequest> requests,
                 const OnAttempt& on_attempt) const override {
    // Each run may wait for as long as the longest one works. So the quickest, which a sibling
    // slows most, seldom has to go on beside one. Whoever asks for this method by name gets no
    // waiting.
    double patience = 0;
    for (const auto& request : requests) {
      patience = std::max(patience, runner.seconds_for({request}));
    }
    patience = runner.study().settings.method == id() ? 0 : patience;
    const Pausing pausing = runner.pausing_for(requests);
    for (const auto& request : requests) {
      const run::Timer timer = runner.timer_for({request}, pausing, patience);
      on_attempt(request.variant, runner.executor().run({request}, timer).front());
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
