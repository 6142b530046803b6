#include "measure/pausing.hpp"

#include <cmath>

// Lockstep starts all variants of a round on one core, and lets them take turns of a quarter of a
// millisecond. Whatever slows the machine for longer than that slows them all alike.
namespace flagcost::measure {
namespace {

// Returns the largest change that the pilot rounds show in any row, up or down, as a fraction.
double pilot_effect(const Runner& runner, const std::string& variant) {
  const auto pairs = runner.rounds(Phase::pilot).pairs_of(variant, runner.baseline_of(variant));
  double largest = 0;
  for (std::size_t metric = 0; metric < runner.workload().metrics.size(); ++metric) {
    const auto ratios = transformed(pairs, [&](const stats::Rounds::Pair& pair) {
      return stats::log_ratio_of(pair, runner.workload(), metric, CoreState::mixed).value;
    });
    largest = std::max(largest, std::abs(stats::median(ratios)));
  }
  return std::expm1(largest);
}

// Lockstep understates an overhead by up to a tenth of it. So unless the user asked for lockstep,
// only variants with small effects stay in the group, for which that error is below half a point.
// Pilot rounds are never counted, so this choice cannot bias the result.
Objection run_pilot(Runner& runner, const Method& lockstep, Strings& group, Progress& progress) {
  constexpr double small_effect = 0.05;
  constexpr double plainly_small_effect = 0.03;
  constexpr double plainly_large_effect = 0.3;
  constexpr double plainly_longer = 2.5;
  constexpr unsigned most_rounds = 3;
  if (runner.study().settings.method == MethodId::lockstep) {
    return keep_those_that_take_turns(runner, lockstep, group, progress);
  }
  std::erase_if(
      group, [&](const auto& variant) { return runner.relative_length(variant) > plainly_longer; });
  if (group.size() == 1) {
    return std::nullopt;
  }
  if (auto objection = keep_those_that_take_turns(runner, lockstep, group, progress)) {
    return objection;
  }
  const auto exceeds = [&](double effect) {
    return
        [&runner, effect](const auto& variant) { return pilot_effect(runner, variant) > effect; };
  };
  for (unsigned round = 1;; ++round) {
    std::erase_if(group, exceeds(round == most_rounds ? small_effect : plainly_large_effect));
    if (round == most_rounds || std::ranges::none_of(group, exceeds(plainly_small_effect))) {
      return std::nullopt;
    }
    if (!runner.round(group, lockstep, Phase::pilot, 0)) {
      return std::string(fails_in_turns);
    }
  }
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
    // Waiting for the core's state costs rounds, so it takes only time that twenty rounds leave.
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
