#include "measure/schedule.hpp"

#include "measure/choose_method.hpp"
#include "stats/verdict.hpp"
#include "store/pairs.hpp"
#include "support/quantity.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace flagcost::measure {
namespace {

// Variants that are measured in the same rounds, beside their baseline.
struct Group {
  std::string baseline;
  Method method = Method::alternate;
  Strings open;       // holds the baseline itself only if nothing is compared with it
  double seconds = 0; // spent on each of its variants
};

// How far one variant has come.
struct Standing {
  std::size_t rounds = 0;
  double widest = 0; // half-width, of the least precise row
  bool settled = false;
};

class Schedule {
public:
  Schedule(Runs& runs, Progress& progress, double seconds_after)
      : _runs(runs), _results(runs.file().results()), _settings(_results.study.settings),
        _progress(progress), _seconds_after(seconds_after) {
    // A resumed study goes on with the time that it has left.
    for (const auto& run : _results.runs) {
      if (run.workload == runs.workload().name && run.phase == Phase::measure) {
        _seconds_before += run.method == Method::lockstep ? run.cpu_seconds : run.wall_seconds;
      }
    }
  }

  void run(std::vector<Group> groups) {
    while (!groups.empty()) {
      // Equal time for each variant, and not equal rounds: cheap rounds are then many.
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
  double spent() const { return _seconds_before + _clock.seconds(); }

  Standing standing_of(const Rounds& rounds, const std::string& variant) const {
    const auto pairs = rounds.pairs_of(variant, _runs.baseline_of(variant));
    Standing standing{.rounds = pairs.size(), .settled = !pairs.empty()};
    for (std::size_t row = 0; !pairs.empty() && row < _runs.workload().metrics.size(); ++row) {
      const auto interval =
          stats::interval(stats::estimate_log_ratio(log_ratios(pairs, _runs.workload(), row)));
      standing.widest = std::max(standing.widest, interval.half_width.value_or(0));
      standing.settled =
          standing.settled &&
          stats::is_settled(interval, pairs.size(), _settings.layouts, _settings.precision);
    }
    return standing;
  }

  bool is_done(const Standing& standing) const {
    constexpr unsigned fewest_for_an_interval = 3;
    if (_settings.runs > 0) {
      return standing.rounds >= _settings.runs;
    }
    return standing.settled ||
           (spent() >= _settings.max_seconds &&
            standing.rounds >= std::max(fewest_for_an_interval, _settings.layouts));
  }

  void step(Group& group) {
    const Rounds rounds(_results.runs, _runs.workload().name);
    std::erase_if(group.open, [&](const std::string& variant) {
      if (_runs.has_failed(variant)) {
        _standings.erase(variant);
        return true;
      }
      return is_done(_standings[variant] = standing_of(rounds, variant));
    });
    if (!group.open.empty()) {
      Strings members{group.baseline};
      append_new(members, group.open);
      const auto layout = _standings[group.open.front()].rounds % _settings.layouts;
      _runs.round(members, group.method, Phase::measure, static_cast<unsigned>(layout));
    }
  }

  // An interval narrows with the square root of the rounds.
  double time_factor(const Standing& standing) const {
    const auto rounds = static_cast<double>(std::max<std::size_t>(standing.rounds, 1));
    return _settings.runs > 0 ? _settings.runs / rounds
                              : std::pow(standing.widest / std::log1p(_settings.precision), 2);
  }

  void show_progress(const std::vector<Group>& groups) {
    Standing worst;
    std::size_t open = 0;
    for (const auto& group : groups) {
      for (const auto& variant : group.open) {
        const Standing& standing = _standings[variant];
        worst = standing.widest >= worst.widest ? standing : worst;
        ++open;
      }
    }
    if (worst.rounds < 3) {
      return;
    }
    double whole = spent() * std::max(1.0, time_factor(worst));
    if (_settings.runs == 0) {
      whole = std::max(spent(), std::min(whole, _settings.max_seconds));
    }
    _progress.status(fmt::format("measuring {}: round {}, {} open, widest ±{:.1f}%, about {} left",
                                 _runs.workload().name, worst.rounds + 1, counted(open, "variant"),
                                 std::expm1(worst.widest) * 100,
                                 format_duration(whole - spent() + _seconds_after)));
  }

  void warn_of_noise() {
    Strings imprecise;
    Standing worst;
    for (const auto& [variant, standing] : _standings) {
      if (_settings.runs == 0 && _settings.precision > 0 &&
          standing.widest > std::log1p(_settings.precision)) {
        imprecise.push_back(variant);
        worst = standing.widest > worst.widest ? standing : worst;
      }
    }
    if (imprecise.empty()) {
      return;
    }
    const std::string remedy =
        _settings.layouts > 1
            ? "more --layouts, if they differ among themselves, or more --max-time"
            : fmt::format("about --max-time {:.0f}m (--resume keeps these samples)",
                          std::ceil(spent() * time_factor(worst) / 60));
    _progress.warn(fmt::format(
        "{}: too noisy for ±{:g}% in {}; {} reached ±{:.1f}% at worst. It would take {}, or a "
        "quieter machine: see `flagcost doctor`",
        _runs.workload().name, _settings.precision * 100, format_duration(spent()),
        join(imprecise, ", "), std::expm1(worst.widest) * 100, remedy));
  }

  Runs& _runs;
  const Results& _results;
  const MeasureSettings& _settings;
  Progress& _progress;
  double _seconds_after;
  double _seconds_before = 0;
  Stopwatch _clock;
  std::map<std::string, Standing> _standings;
};

std::vector<Group> groups_of(const Runs& runs, const std::string& baseline, const Strings& others) {
  // A pair cancels drift the better, the closer in time its runs are. So variants that take far
  // longer than their baseline do not stand between it and the others, unless --runs fixes the
  // number of the baseline's runs.
  constexpr double far_longer = 3;
  const bool fixed_rounds = runs.file().results().study.settings.runs > 0;
  std::vector<Group> groups{{baseline, Method::alternate, {}},
                            {baseline, Method::alternate, {}},
                            {baseline, Method::lockstep, {}}};
  for (const auto& variant : others) {
    const Method method = runs.file().results().build(runs.workload().name, variant).method;
    Group& alternating =
        groups[!fixed_rounds && runs.relative_length(variant) > far_longer ? 1 : 0];
    (method == Method::lockstep ? groups.back() : alternating).open.push_back(variant);
  }
  if (others.empty()) {
    groups.front().open = {baseline};
  }
  return groups;
}

} // namespace

void measure_variants(Runs& runs, const recipe::Workload& workload, const Strings& variants,
                      Progress& progress, double seconds_after) {
  Schedule schedule(runs, progress, seconds_after); // its clock covers the pilot rounds too
  std::vector<Group> groups;
  for (const auto& baseline : variants) {
    if (runs.baseline_of(baseline) != baseline) {
      continue;
    }
    Strings others = variants;
    std::erase_if(others, [&](const std::string& variant) {
      return variant == baseline || runs.baseline_of(variant) != baseline;
    });
    choose_methods(runs, workload, others, progress);
    std::ranges::move(groups_of(runs, baseline, others), std::back_inserter(groups));
  }
  schedule.run(std::move(groups));
}

} // namespace flagcost::measure
