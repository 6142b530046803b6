#include "measure/schedule.hpp"
#include "measure/runner.hpp"
#include "support/quantity.hpp"

#include "measure/advice.hpp"
#include "stats/by_state.hpp"
#include <cmath>

namespace flagcost::measure {
namespace {

// Variants that are measured in the same rounds, beside their baseline.
struct Group {
  std::string baseline;
  MethodId method = MethodId::alternate;
  Strings open;       // the variants that need more rounds, or a baseline that has no variants
  double seconds = 0; // the time spent so far on each of its variants
};

// How far the measuring of one variant has come.
struct Convergence {
  std::size_t rounds = 0;
  double widest = 0; // the half-width of the interval of its least precise row
  bool settled = false;
  bool depends_on_state = false; // a row has a large effect, which a sibling would change
  double useful_share =
      1; // the least share of a sliced row's rounds in the state that is asked for

  bool lacks_state() const { return useful_share == 0; }
};

class Schedule {
public:
  Schedule(Runner& runner, TimeAccount time, Progress& progress)
      : _runner(runner), _settings(runner.study().settings), _time(time), _progress(progress) {
    // A resumed study goes on with the time that it has left.
    for (const auto& run : runner.runs()) {
      if (run.phase == Phase::measure) {
        _time.seconds_used += method_with(run.method).seconds_used_by(run);
      }
    }
  }

  void run(std::vector<Group> groups) {
    while (!groups.empty()) {
      // Each variant gets the same time, not the same number of rounds, so quick ones get more
      // rounds.
      Group& next = *std::ranges::min_element(groups, {}, &Group::seconds);
      const Stopwatch round;
      step(next);
      next.seconds +=
          round.seconds() / static_cast<double>(std::max<std::size_t>(next.open.size(), 1));
      std::erase_if(groups, [](const Group& group) { return group.open.empty(); });
      show_progress(groups);
    }
    warn_of_noise();
  }

private:
  double spent() const { return _time.seconds_used + _clock.seconds(); }

  // Small effects are much the same in any state of the core, so they do not wait for one.
  double time_limit(const Convergence& convergence) const {
    return _time.limit(_settings.max_seconds,
                       convergence.depends_on_state ? convergence.useful_share : 1);
  }

  Convergence convergence_of(const stats::Rounds& rounds, const std::string& variant) const {
    const auto pairs = rounds.pairs_of(variant, _runner.baseline_of(variant));
    Convergence convergence{.rounds = pairs.size(), .settled = !pairs.empty()};
    for (std::size_t row = 0; !pairs.empty() && row < _runner.workload().metrics.size(); ++row) {
      const auto by_state = stats::ratio_by_state(pairs, _runner.workload(), row);
      const CoreState state = by_state.nearest_to(_settings.core);
      stats::StateEstimate shown = by_state.estimates.at(state);
      shown.logarithm.bias_allowance = 0; // more rounds would not shrink it
      const auto interval = stats::interval(shown.logarithm);
      convergence.widest = std::max(convergence.widest, interval.half_width.value_or(0));
      convergence.depends_on_state |= std::abs(interval.centre) > 0.05;
      if (by_state.is_sortable && _settings.core != CoreState::mixed) {
        const double useful =
            state == _settings.core ? static_cast<double>(shown.places.size()) : 0;
        convergence.useful_share =
            std::min(convergence.useful_share, useful / static_cast<double>(pairs.size()));
      }
      convergence.settled =
          convergence.settled &&
          stats::is_settled(interval, shown.places.size(), _settings.layouts, _settings.precision);
    }
    return convergence;
  }

  bool is_done(const Convergence& convergence) const {
    constexpr unsigned fewest_for_an_interval = 3;
    if (_settings.runs > 0) {
      return convergence.rounds >= _settings.runs;
    }
    const bool awaits_state = convergence.lacks_state() && convergence.depends_on_state;
    return (convergence.settled && !awaits_state) ||
           (spent() >= time_limit(convergence) &&
            convergence.rounds >= std::max(fewest_for_an_interval, _settings.layouts));
  }

  void step(Group& group) {
    const stats::Rounds rounds = _runner.rounds(Phase::measure);
    std::erase_if(group.open, [&](const std::string& variant) {
      if (_runner.has_failed(variant)) {
        _convergence.erase(variant);
        return true;
      }
      return is_done(_convergence[variant] = convergence_of(rounds, variant));
    });
    if (!group.open.empty()) {
      Strings members{group.baseline};
      append_new(members, group.open);
      const auto layout = _convergence[group.open.front()].rounds % _settings.layouts;
      _runner.round(members, method_with(group.method), Phase::measure,
                    static_cast<unsigned>(layout));
    }
  }

  // Returns how many times its rounds so far a variant needs. An interval narrows with the square
  // root of the number of rounds.
  double time_factor(const Convergence& convergence) const {
    const auto rounds = static_cast<double>(std::max<std::size_t>(convergence.rounds, 1));
    return _settings.runs > 0 ? _settings.runs / rounds
                              : std::pow(convergence.widest / std::log1p(_settings.precision), 2);
  }

  void show_progress(const std::vector<Group>& groups) {
    Convergence worst;
    std::size_t open = 0;
    for (const auto& group : groups) {
      for (const auto& variant : group.open) {
        const Convergence& convergence = _convergence[variant];
        worst = convergence.widest >= worst.widest ? convergence : worst;
        ++open;
      }
    }
    if (worst.rounds < 3) {
      return;
    }
    const double so_far = spent();
    double whole = so_far * std::max(1.0, time_factor(worst));
    if (_settings.runs == 0) {
      whole = std::max(so_far, std::min(whole, time_limit(worst)));
    }
    _progress.status(fmt::format(
        "measuring {}: round {}, {} still running, widest interval ±{:.1f}%, about {} left",
        _runner.workload().name, worst.rounds + 1, counted(open, "variant"),
        std::expm1(worst.widest) * 100, format_duration(whole - so_far + _time.seconds_after)));
  }

  void warn_of_noise() {
    Strings imprecise;
    Convergence worst;
    for (const auto& [variant, convergence] : _convergence) {
      if (_settings.runs == 0 && _settings.precision > 0 &&
          convergence.widest > std::log1p(_settings.precision)) {
        imprecise.push_back(variant);
        worst = convergence.widest > worst.widest ? convergence : worst;
      }
    }
    if (imprecise.empty()) {
      return;
    }
    _progress.warn(fmt::format(
        "{}: too noisy for ±{:g}% in {}; {} reached ±{:.1f}% at worst. {}", _runner.workload().name,
        _settings.precision * 100, format_duration(spent()), join(imprecise, ", "),
        std::expm1(worst.widest) * 100,
        remedy_for({spent(), worst.widest, worst.lacks_state(), _runner.workload().is_sliced()},
                   _settings)));
  }

  Runner& _runner;
  const MeasureSettings& _settings;
  TimeAccount _time;
  Progress& _progress;
  Stopwatch _clock;
  std::map<std::string, Convergence> _convergence;
};

std::vector<Group> groups_of(const Runner& runner, const MethodsByVariant& variants) {
  // With --runs, the number of a baseline's runs is fixed too, so it gets no further groups.
  const bool may_separate = runner.study().settings.runs == 0;
  std::vector<Group> groups;
  for (const auto& baseline : runner.study().variants) {
    if (!baseline.is_baseline() || !variants.contains(baseline.name)) {
      continue;
    }
    std::map<std::pair<MethodId, bool>, Strings> members; // by method, and by whether they are slow
    for (const auto& variant : runner.study().variants) {
      if (variant.baseline == baseline.name && !variant.is_baseline() &&
          variants.contains(variant.name)) {
        const Method& method = method_with(variants.at(variant.name));
        const bool is_separate =
            may_separate && method.needs_separate_rounds(runner.relative_length(variant.name));
        members[{method.id(), is_separate}].push_back(variant.name);
      }
    }
    for (const auto& [key, names] : members) {
      groups.push_back({baseline.name, key.first, names});
    }
    if (members.empty()) {
      groups.push_back({baseline.name, MethodId::alternate, {baseline.name}});
    }
  }
  return groups;
}

} // namespace

void measure_variants(Runner& runner, const MethodsByVariant& variants, TimeAccount time,
                      Progress& progress) {
  Schedule(runner, time, progress).run(groups_of(runner, variants));
}

} // namespace flagcost::measure
