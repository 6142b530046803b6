#include "measure/methods/schedule.hpp"

#include "base/support/quantity.hpp"
#include "measure/methods/advice.hpp"
#include "measure/methods/convergence.hpp"
#include "measure/methods/layout_draw.hpp"

#include <cmath>
#include <list>

namespace flagcost::measure {
namespace {

// Variants that are measured in the same rounds, beside their baseline.
struct Group {
  Runner* runner = nullptr;
  std::string baseline;
  MethodId method = MethodId::alternate;
  bool is_slow = false; // its variants would keep the runs of others far apart
  Strings open;         // the variants that need more rounds, or a baseline that has no variants
  double seconds = 0;   // the time spent so far on each of its variants
  double precise_seconds = 0; // on all of them
  double plain_seconds = 0;
  LayoutDraw layouts;
};

class Schedule {
public:
  Schedule(const std::vector<Subject>& subjects, TimeAccount time, Progress& progress)
      : _first(*subjects.front().runner), _settings(_first.study().settings),
        _subjects(static_cast<double>(subjects.size())), _time(time), _progress(progress) {
    // A resumed study goes on with the time that it has left.
    for (const Subject& subject : subjects) {
      for (const auto& run : subject.runner->runs()) {
        if (run.phase == Phase::measure || run.phase == Phase::plain) {
          _time.seconds_used += method_with(run.method).seconds_used_by(run);
        }
      }
    }
  }

  MeasuringOutcome run(std::list<Group> groups) {
    _groups = std::move(groups);
    while (!_groups.empty()) {
      show_progress();
      look_for_other_work();
      // Each variant gets the same time, not the same number of rounds, so quick ones get more
      // rounds.
      Group& next = *std::ranges::min_element(_groups, {}, &Group::seconds);
      const Stopwatch round;
      step(next);
      next.seconds +=
          round.seconds() / static_cast<double>(std::max<std::size_t>(next.open.size(), 1));
      std::erase_if(_groups, [](const Group& group) { return group.open.empty(); });
    }
    warn_of_noise();
    // The core counts as taken if another process was on it at over a third of the looks.
    return {_seconds_linking, 3 * _looks_with_other_work > _looks};
  }

private:
  static constexpr std::size_t fewest_for_an_interval = 3;
  static constexpr std::size_t first_rounds = 10; // in which a variant may leave lockstep

  double spent() const { return _time.seconds_used + _clock.seconds(); }

  const Convergence& convergence_at(const Group& group, const std::string& variant) const {
    return _convergence.at({group.runner, variant});
  }

  void look_for_other_work() {
    constexpr double seconds_apart = 1;
    if (_looks == 0 || _since_look.seconds() > seconds_apart) {
      ++_looks;
      _looks_with_other_work += _first.executor().is_core_taken() ? 1 : 0;
      _since_look = {};
    }
  }

  // Returns when to stop. A large effect depends on the state of the core, so it gets extra time
  // for the rounds that met the wrong state. A small one hardly does, but needs many rounds.
  double time_limit(const Convergence& convergence) const {
    if (_first.workload().is_suite()) {
      return _time.limit(std::max(_settings.max_seconds, _time.seconds_for_suite), 1);
    }
    if (convergence.has_large_effect) {
      return _time.limit(_settings.max_seconds, convergence.useful_share);
    }
    const auto small_effects = static_cast<double>(std::ranges::count(
        std::views::values(_convergence), false, &Convergence::has_large_effect));
    return _time.limit(
        std::max(_settings.max_seconds, small_effects * _time.seconds_per_small_effect), 1);
  }

  bool may_link(const Convergence& convergence) const {
    return _seconds_linking < 0.2 * time_limit(convergence);
  }

  // Short runs get 48 rounds even if their interval is narrow sooner, because a cost that only some
  // runs have needs many runs to show.
  bool needs_precise_round(const Group& group, const Convergence& convergence) const {
    constexpr std::size_t many_rounds = 48;
    constexpr double least_seconds = 0.3;
    if (convergence.method != group.method) {
      return true;
    }
    if (_settings.runs > 0) {
      return convergence.rounds < _settings.runs;
    }
    if (convergence.rounds < std::max<std::size_t>(fewest_for_an_interval, _settings.layouts)) {
      return true;
    }
    const bool awaits_state = convergence.lacks_state() && convergence.has_large_effect;
    const bool is_brief = convergence.rounds < many_rounds && group.precise_seconds < least_seconds;
    const bool can_narrow =
        convergence.needs_rounds || group.layouts.has_new(_settings, may_link(convergence));
    return spent() < time_limit(convergence) &&
           ((!convergence.is_settled && can_narrow) || awaits_state || is_brief);
  }

  static bool may_pause(const Group& group, const std::string& variant) {
    return group.runner->pausing_for({{group.baseline}, {variant}}) == Pausing::allowed;
  }

  // Plain rounds check the precise ones. They get a tenth of the time, and more while the two
  // disagree. Runs that are not sliced, paused or cut short are plain already, and need none.
  bool needs_plain_round(const Group& group, const std::string& variant) const {
    constexpr std::size_t many_rounds = 24;
    constexpr double least_seconds = 0.12;
    constexpr double share = 0.1;
    const Convergence& convergence = convergence_at(group, variant);
    const std::size_t rounds = convergence.plain_rounds;
    if (rounds == 0) {
      return _first.workload().is_sliced() || _first.workload().is_suite() ||
             may_pause(group, variant);
    }
    const bool is_brief = rounds < many_rounds && group.plain_seconds < least_seconds;
    if (_settings.runs > 0) {
      return rounds < _settings.runs &&
             (!convergence.is_plain_settled || rounds < fewest_for_an_interval || is_brief);
    }
    const double limit = time_limit(convergence);
    if (!convergence.is_plain_settled) {
      return rounds < fewest_for_an_interval || spent() < limit;
    }
    const bool is_few =
        rounds < fewest_for_an_interval && group.plain_seconds < share * limit / _subjects;
    return spent() < limit &&
           (is_few || is_brief || group.plain_seconds < share * group.precise_seconds);
  }

  // Returns whether a variant should be measured by alternation from now on. That is decided in the
  // first rounds, because the change discards the rounds so far. A variant changes if its effect is
  // large, or if taking turns slows its benchmark. All of them change if plain runs scatter less
  // than half as much, as they do in a program that times only a few milliseconds of its work.
  bool outgrows_lockstep(const Group& group, const std::string& variant) const {
    const Convergence& own = convergence_at(group, variant);
    if (own.method == MethodId::alternate || !may_pause(group, variant)) {
      return true;
    }
    const std::size_t fewest = _settings.runs > 0 ? _settings.runs : fewest_for_an_interval;
    if (_settings.method == MethodId::lockstep || own.rounds > first_rounds ||
        own.rounds < std::min(fewest, fewest_for_an_interval)) {
      return false;
    }
    double excess_variance = 0;
    for (const std::string& name : group.open) {
      const Convergence& other = convergence_at(group, name);
      excess_variance += other.plain_rounds < fewest_for_an_interval || !other.is_too_wide
                             ? 0
                             : std::pow(other.scatter, 2) - 4 * std::pow(other.plain_scatter, 2);
    }
    return own.is_clearly_large || own.is_inflated ||
           (own.rounds == first_rounds && _settings.runs == 0 && excess_variance > 0);
  }

  void leave_lockstep(Group& group) {
    const Strings leaving = filtered(
        group.open, [&](const std::string& variant) { return outgrows_lockstep(group, variant); });
    if (leaving.empty()) {
      return;
    }
    std::erase_if(group.open, [&](const std::string& name) { return contains(leaving, name); });
    const auto other = std::ranges::find_if(_groups, [&](const Group& candidate) {
      return candidate.runner == group.runner && candidate.baseline == group.baseline &&
             candidate.method == MethodId::alternate && !candidate.is_slow;
    });
    if (other == _groups.end()) {
      _groups.push_back(
          {group.runner, group.baseline, MethodId::alternate, false, leaving, group.seconds});
    } else {
      append(other->open, leaving);
    }
  }

  // Makes the group's next round, and closes the variants that need no more. While precise rounds
  // are still needed, plain ones get at most half of the time, except for the few on which leaving
  // lockstep depends.
  void step(Group& group) {
    const Runner& runner = *group.runner;
    const RoundsSoFar rounds{runner.rounds(Phase::measure), runner.rounds(Phase::plain)};
    std::erase_if(group.open, [&](const std::string& variant) {
      if (runner.has_failed(variant)) {
        _convergence.erase({group.runner, variant});
        return true;
      }
      _convergence[{group.runner, variant}] =
          convergence_of(rounds, runner.study().variant(variant), runner.workload(), _settings);
      return false;
    });
    if (group.method == MethodId::lockstep) {
      leave_lockstep(group);
    }
    const Strings precise = filtered(group.open, [&](const std::string& variant) {
      return needs_precise_round(group, convergence_at(group, variant));
    });
    const Strings plain = filtered(
        group.open, [&](const std::string& variant) { return needs_plain_round(group, variant); });
    std::erase_if(group.open, [&](const std::string& variant) {
      return !contains(precise, variant) && !contains(plain, variant);
    });
    const bool are_plain_due = std::ranges::any_of(plain, [&](const std::string& variant) {
      const Convergence& own = convergence_at(group, variant);
      return group.method == MethodId::lockstep && own.rounds + 1 == first_rounds &&
             own.plain_rounds < fewest_for_an_interval;
    });
    if (!plain.empty() &&
        (precise.empty() || are_plain_due || group.plain_seconds <= group.precise_seconds)) {
      make_round(group, plain, rounds.plain, Phase::plain);
    } else if (!precise.empty()) {
      make_round(group, precise, rounds.precise, Phase::measure);
    }
  }

  // Returns whether to link more layouts. They are needed if their spread is what widens the
  // interval. A small effect gets them even before that shows, as long as linking takes under 5% of
  // the time: a round in a new layout averages out more luck than another round in an old one.
  bool wants_layouts(const Convergence& convergence) const {
    return (convergence.needs_layouts && may_link(convergence)) ||
           (convergence.is_too_wide && !convergence.has_large_effect &&
            _seconds_linking < 0.05 * _precise_seconds);
  }

  void make_round(Group& group, const Strings& variants, const stats::Rounds& earlier,
                  Phase phase) {
    const std::string& widest =
        *std::ranges::max_element(variants, {}, [&](const std::string& variant) {
          return convergence_at(group, variant).widest;
        });
    const Convergence& convergence = convergence_at(group, widest);
    Strings members{group.baseline};
    append_new(members, group.open);
    const Stopwatch linking;
    const unsigned layout = group.layouts.next(*group.runner, members,
                                               earlier.pairs_of(variants.front(), group.baseline),
                                               wants_layouts(convergence));
    _seconds_linking += linking.seconds();
    std::erase_if(members, [&](const std::string& name) {
      return name != group.baseline && !contains(variants, name);
    });
    const Stopwatch clock;
    if (phase == Phase::plain) {
      group.runner->plain_round(members, layout);
    } else {
      group.runner->round(members, method_with(group.method), phase, layout);
      _precise_seconds += clock.seconds();
    }
    (phase == Phase::plain ? group.plain_seconds : group.precise_seconds) += clock.seconds();
  }

  // Returns how many times its rounds so far a variant needs. An interval narrows with the square
  // root of the number of rounds.
  double time_factor(const Convergence& convergence) const {
    return std::pow(convergence.widest / std::log1p(_settings.precision), 2);
  }

  // The estimate is the time that the least precise row needs, or else the limit. Long runs can
  // overshoot that, since every variant gets its first rounds.
  void show_progress() {
    if (_since_progress.seconds() < 0.1 && _looks > 0) {
      return;
    }
    _since_progress = {};
    Convergence worst;
    std::size_t open = 0;
    double seconds_owed = 0;
    for (const auto& group : _groups) {
      for (const auto& variant : group.open) {
        const auto found = _convergence.find({group.runner, variant});
        const Convergence& own = found == _convergence.end() ? Convergence() : found->second;
        worst = own.widest >= worst.widest ? own : worst;
        open += group.runner->workload().metrics.size();
        const std::size_t fewest = _settings.runs > 0 ? _settings.runs : fewest_for_an_interval;
        seconds_owed += static_cast<double>(fewest - std::min(own.rounds, fewest)) *
                        (group.runner->usual_wall_seconds(variant) +
                         group.runner->usual_wall_seconds(group.baseline) /
                             static_cast<double>(group.open.size()));
      }
    }
    const bool has_interval = worst.rounds >= fewest_for_an_interval;
    const double whole = has_interval ? std::min(spent() * time_factor(worst), time_limit(worst))
                                      : time_limit(worst);
    const double left = std::max(seconds_owed, _settings.runs > 0 ? 0 : whole - spent());
    _progress.status(fmt::format(
        "measuring {}: round {}, {} still open{}, {} {} left", _first.workload().name,
        worst.rounds + 1, counted(open, "cell"),
        has_interval ? fmt::format(", widest interval ±{:.1f}%", std::expm1(worst.widest) * 100)
                     : "",
        has_interval || left == seconds_owed ? "about" : "up to",
        format_duration(left + _time.seconds_after)));
  }

  // An interval that is mostly allowances gets no warning, since no remedy would narrow it.
  void warn_of_noise() {
    Strings imprecise;
    Convergence worst;
    for (const auto& [key, convergence] : _convergence) {
      if (_settings.runs == 0 && _settings.precision > 0 &&
          convergence.widest >
              std::max(std::log1p(_settings.precision), convergence.widest_shown / 2)) {
        append_new(imprecise, {key.second});
        worst = convergence.widest_shown > worst.widest_shown ? convergence : worst;
      }
    }
    if (imprecise.empty()) {
      return;
    }
    _progress.warn(
        fmt::format("{}: too noisy for ±{:g}% in {}; {} reached ±{:.1f}% at worst. {}",
                    _first.workload().name, _settings.precision * 100, format_duration(spent()),
                    join(imprecise, ", "), std::expm1(worst.widest_shown) * 100,
                    remedy_for({spent(), worst.widest, worst.lacks_state(),
                                _first.workload().is_sliced() || _first.workload().is_suite()},
                               _settings)));
  }

  Runner& _first; // for what all subjects have in common
  const MeasureSettings& _settings;
  double _subjects;
  TimeAccount _time;
  Progress& _progress;
  std::list<Group> _groups;
  Stopwatch _clock;
  double _precise_seconds = 0;
  double _seconds_linking = 0;
  Stopwatch _since_progress;
  Stopwatch _since_look;
  int _looks = 0;
  int _looks_with_other_work = 0;
  std::map<std::pair<const Runner*, std::string>, Convergence> _convergence; // and by variant
};

std::list<Group> groups_of(Runner& runner, const MethodsByVariant& variants) {
  // With --runs, the number of a baseline's runs is fixed too, so it gets no further groups.
  const bool may_separate = runner.study().settings.runs == 0;
  std::list<Group> groups;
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
      groups.push_back({&runner, baseline.name, key.first, key.second, names});
    }
    if (members.empty()) {
      groups.push_back({&runner, baseline.name, MethodId::alternate, false, {baseline.name}});
    }
  }
  return groups;
}

} // namespace

MeasuringOutcome measure_variants(const std::vector<Subject>& subjects, TimeAccount time,
                                  Progress& progress) {
  std::list<Group> groups;
  for (const auto& [runner, variants] : subjects) {
    groups.splice(groups.end(), groups_of(*runner, variants));
  }
  return groups.empty() ? MeasuringOutcome() : Schedule(subjects, time, progress).run(groups);
}

} // namespace flagcost::measure
