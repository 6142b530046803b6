#include "measure/methods/pausing.hpp"

namespace flagcost::measure {
namespace {

// Keeps all variants of a round alive on one core, where they take turns at their loops. A round is
// one start of each program.
class Slices : public Method {
public:
  MethodId id() const override { return MethodId::slices; }

  Strings accept(Runner& runner, const Strings& variants, Progress& progress) const override {
    Strings group{runner.baseline_of(variants.front())};
    append(group, variants);
    const Objection objection = runner.workload().is_sliced()
                                    ? keep_those_that_take_turns(runner, *this, group, progress)
                                    : "its rows are no loops of flagcost.h";
    if (objection && runner.study().settings.method == id()) {
      progress.warn(fmt::format("{} is measured by alternation and not in slices, because {}",
                                runner.workload().name, *objection));
    }
    return objection ? Strings() : Strings(group.begin() + 1, group.end());
  }

  void run_round(Runner& runner, std::vector<run::RunRequest> requests,
                 const OnAttempt& on_attempt) const override {
    // With --runs there are no extra rounds to replace one that met a busy core, so each waits
    // longer for a quiet one.
    const double wait_seconds =
        2 * runner.seconds_for(requests) + (runner.study().settings.runs > 0 ? 0.5 : 0);
    const run::Timer timer = runner.timer_for(requests, Pausing::allowed, wait_seconds);
    for (std::size_t index = 0; const auto& attempt : runner.executor().run(requests, timer)) {
      on_attempt(requests[index++].variant, attempt);
    }
  }

  double seconds_used_by(const RunRecord& run) const override { return run.wall_seconds; }
};

} // namespace

const Method& slices() {
  static const Slices method;
  return method;
}

} // namespace flagcost::measure
