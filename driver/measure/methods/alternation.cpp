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
    // A run is paused while the core's other hardware thread is busy. Each may wait for as long as
    // the slowest variant works, which lets the quick variants finish on a quiet core: a busy
    // thread slows those most. With --method alternate, nothing is paused.
    double wait_seconds = 0;
    for (const auto& request : requests) {
      wait_seconds = std::max(wait_seconds, runner.seconds_for({request}));
    }
    wait_seconds = runner.study().settings.method == id() ? 0 : wait_seconds;
    const Pausing pausing = runner.pausing_for(requests);
    for (const auto& request : requests) {
      const run::Timer timer = runner.timer_for({request}, pausing, wait_seconds);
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
