#include "measure/methods/pausing.hpp"

#include <cmath>

// Lockstep starts all variants of a round on one core, and lets them take turns of a quarter of a
// millisecond. Whatever slows the machine for longer than that slows them all alike.
namespace flagcost::measure {
namespace {

// Returns whether the pilot round has changed a row, up or down, by more than any noise would.
bool has_large_effect(const Runner& runner, const std::string& variant) {
  constexpr double large_log_ratio = 0.26;
  const auto pairs = runner.rounds(Phase::pilot).pairs_of(variant, runner.baseline_of(variant));
  const Workload& workload = runner.workload();
  return std::ranges::any_of(
      std::views::iota(std::size_t{0}, workload.metrics.size()), [&](std::size_t metric) {
        return stats::has_values(pairs, metric) &&
               std::abs(
                   stats::log_ratio_of(pairs.back(), workload, metric, CoreState::mixed).value) >
                   large_log_ratio;
      });
}

// Makes the pilot round, and takes the variants with a large effect out of the group, unless the
// user asked for lockstep. Taking turns would understate such an effect. The schedule finds those
// that are less obvious during the first rounds.
Objection run_pilot(Runner& runner, const Method& lockstep, Strings& group, Progress& progress) {
  constexpr double plainly_longer = 2.5;
  if (runner.study().settings.method == MethodId::lockstep) {
    return keep_those_that_take_turns(runner, lockstep, group, progress);
  }
  std::erase_if(
      group, [&](const auto& variant) { return runner.relative_length(variant) > plainly_longer; });
  if (group.size() == 1) {
    return std::nullopt;
  }
  Objection objection = keep_those_that_take_turns(runner, lockstep, group, progress);
  if (!objection) {
    std::erase_if(group, [&](const auto& variant) { return has_large_effect(runner, variant); });
  }
  return objection;
}

class Lockstep : public Method {
public:
  MethodId id() const override { return MethodId::lockstep; }

  Strings accept(Runner& runner, const Strings& variants, Progress& progress) const override {
    Strings group{runner.baseline_of(variants.front())};
    append(group, variants);
    const Objection objection = run_pilot(runner, *this, group, progress);
    if (objection && runner.study().settings.method == id()) {
      progress.warn(fmt::format("{} is measured by alternation and not in lockstep, because {}",
                                runner.workload().name, *objection));
    }
    return objection ? Strings() : Strings(group.begin() + 1, group.end());
  }

  // A longer run gets longer turns, so that all runs end together. Unequal turns spread the cost of
  // switching unequally, so only a run that is clearly longer gets them.
  void run_round(Runner& runner, std::vector<run::RunRequest> requests,
                 const OnAttempt& on_attempt) const override {
    constexpr double clearly_longer = 1.3;
    constexpr double longest_turn = 25;
    for (auto& request : requests) {
      double& length = request.relative_length;
      length = length > clearly_longer ? std::min(length, longest_turn) : 1;
    }
    // Time spent waiting for a quiet core is missing for rounds. So a round waits only if twenty
    // rounds would still fit into the time limit, and for no longer than it works.
    constexpr double enough_rounds = 20;
    const double work = runner.seconds_for(requests);
    const double spare = runner.study().settings.max_seconds / enough_rounds - work;
    const run::Timer timer =
        runner.timer_for(requests, Pausing::allowed, std::clamp(spare, 0.0, work));
    for (std::size_t index = 0; const auto& attempt : runner.executor().run(requests, timer)) {
      on_attempt(requests[index++].variant, attempt);
    }
  }

  double seconds_used_by(const RunRecord& run) const override { return run.cpu_seconds; }
};

} // namespace

const Method& lockstep() {
  static const Lockstep method;
  return method;
}

} // namespace flagcost::measure
