#include "measure/stats/by_state.hpp"

#include "measure/stats/gauge_scale.hpp"
#include "measure/stats/regression.hpp"

#include <cmath>

namespace flagcost::stats {
namespace {

// A fit makes values agree better than they really do. This takes the degrees of freedom that the
// fit `used` from an estimate, and widens its errors to match.
RatioEstimate with_less_freedom(RatioEstimate estimate, double used) {
  const double left = std::max(estimate.freedom - used, std::min(estimate.freedom, 1.5));
  if (estimate.in_time_order && left > 0) {
    const Estimate widened = scaled(estimate, std::sqrt(estimate.freedom / left));
    estimate.errors = widened.errors;
    estimate.least_error = widened.least_error;
    estimate.freedom = left;
  }
  return estimate;
}

// The rounds of one row. A pair without a baseline stands for the variant's cost alone.
class Series {
public:
  Series(const std::vector<Rounds::Pair>& pairs, const Workload& workload, std::size_t metric,
         Estimator estimator)
      : _pairs(pairs), _workload(workload), _metric(metric), _estimator(estimator) {
    for (const auto& pair : pairs) {
      _all.push_back(log_ratio_of(pair, workload, metric, CoreState::mixed));
      _best_width = std::max(_best_width, pair.variant->gauge.value_or(GaugeRecord()).best_width);
    }
  }

  ByState by_state() const {
    ByState found{.is_gauged = std::ranges::all_of(_pairs, [](const Rounds::Pair& pair) {
                    return pair.variant->gauge && (!pair.baseline || pair.baseline->gauge);
                  })};
    found.estimates[CoreState::mixed] = as_measured();
    // The gauge reads one core, so it cannot speak for work on several.
    if (!found.is_gauged || _workload.run.cpus != 1) {
      return found;
    }
    found.is_sortable = std::ranges::any_of(_pairs, [&](const Rounds::Pair& pair) {
      const Sample& sample = pair.variant->samples.at(_metric);
      return sample.quiet > 0 || sample.shared > 0;
    });
    for (const CoreState state : pure_states) {
      if (auto estimate = _workload.is_sliced() ? sorted_into(state) : corrected_to(state)) {
        found.estimates[state] = *std::move(estimate);
      }
    }
    return found;
  }

private:
  StateEstimate as_measured() const {
    return {estimate_log_ratio(_all, _estimator),
            transformed(std::views::iota(std::size_t{0}, _all.size()), std::identity())};
  }

  // The gauge calls the fastest state that it has seen so far quiet. Returns false if a later run
  // saw a faster one, for then this run was not really on a quiet core.
  bool knew_quiet(const RunRecord& run) const {
    return run.gauge->best_width * GaugeScale::quiet_margin >= _best_width;
  }
  double load_of(const RunRecord& run) const { return knew_quiet(run) ? run.gauge->load : 1; }

  // Returns the part of an estimate that depends on the state of the core. For a slowdown, that is
  // the flag's share of the slower build's time.
  double exposed_part(double centre) const {
    return _pairs.front().baseline ? share_of_time(centre) : 1;
  }

  // Returns a standard error that is added to every estimate, because repeated studies differ by
  // about this much more than their rounds suggest. It is larger on a shared core, where the result
  // also depends on what the other hardware thread runs.
  double allowance(CoreState state, double centre) const {
    const double quiet = _workload.is_sliced() ? 0.006 : 0.015;
    return (state == CoreState::quiet ? quiet : 0.03) * exposed_part(centre);
  }

  std::optional<StateEstimate> sorted_into(CoreState state) const {
    const auto has_state = [&](const RunRecord* run) {
      return !run || (run->samples.at(_metric).value_in(state) > 0 &&
                      (state != CoreState::quiet || knew_quiet(*run)));
    };
    StateEstimate found;
    std::vector<std::size_t>& round_indexes = found.round_indexes;
    std::vector<LogRatio> rounds;
    for (std::size_t round = 0; round < _pairs.size(); ++round) {
      if (has_state(_pairs[round].baseline) && has_state(_pairs[round].variant)) {
        rounds.push_back(log_ratio_of(_pairs[round], _workload, _metric, state));
        round_indexes.push_back(round);
      }
    }
    // A state gets an estimate if five rounds had it. In a short study half of the rounds are
    // enough, but at least three.
    const std::size_t fewest =
        std::min(_all.size(), std::clamp<std::size_t>(_all.size() / 2, 3, 5));
    const std::size_t fewest_layouts = std::min<std::size_t>(
        count_layouts(_all), _estimator == Estimator::format_3 ? most_layouts : fewest);
    if (round_indexes.size() < fewest || count_layouts(rounds) < fewest_layouts) {
      return std::nullopt;
    }
    Estimate& estimate = found.logarithm = estimate_log_ratio(rounds, _estimator);
    estimate.bias_allowance =
        std::hypot(estimate.bias_allowance, allowance(state, estimate.centre));
    if (estimate.in_time_order) { // the rows of a workload are averaged round by round
      const auto errors = std::exchange(estimate.errors, std::vector<double>(_all.size()));
      for (std::size_t index = 0; index < errors.size(); ++index) {
        estimate.errors[round_indexes[index]] = errors[index];
      }
      if (!estimate.layouts.empty()) {
        estimate.layouts = transformed(_all, &LogRatio::layout);
      }
    }
    return found;
  }

  // Returns whether a correction makes sense. The times must vary, and most runs must keep the core
  // busy for long enough to give many readings of the gauge.
  bool can_correct() const {
    constexpr double fewest_seconds = 0.02;
    const auto is_busy = [&](const Rounds::Pair& pair) {
      const RunRecord& run = reference_of(pair);
      return run.cpu_seconds > std::max(fewest_seconds, run.gauge->work_seconds / 2);
    };
    const auto [lowest, highest] = std::ranges::minmax(_all, {}, &LogRatio::value);
    return lowest.value < highest.value &&
           std::ranges::count_if(_pairs, is_busy) * 2 > std::ssize(_pairs);
  }

  // Lists what moves a round's value, each with the slope to expect before the data are seen. A
  // busy hardware thread on the same core typically adds 0.3 to the logarithm of a time, and less
  // under a flag that makes the core wait. A faster clock shortens a time almost in proportion.
  std::vector<Influence> influences(double target_load, double centre) const {
    Influence load{.likely_slope = -0.12 * std::copysign(std::pow(exposed_part(centre), 2), centre),
                   .slope_doubt = std::min(0.5 * std::abs(centre), 0.15) + 0.002};
    if (!_pairs.front().baseline) {
      load = {.likely_slope = 0.3, .slope_doubt = 0.15};
    }
    Influence unequal_load{.likely_slope = 0.3, .slope_doubt = 0.12};
    Influence unequal_clock{.likely_slope = -0.9, .slope_doubt = 0.2};
    for (const auto& pair : _pairs) {
      const RunRecord& own = *pair.variant;
      const RunRecord& other = reference_of(pair);
      load.amounts.push_back((load_of(own) + load_of(other)) / 2 - target_load);
      unequal_load.amounts.push_back(load_of(own) - load_of(other));
      unequal_clock.amounts.push_back(std::log(own.gauge->gigahertz / other.gauge->gigahertz));
    }
    return {load, unequal_load, unequal_clock};
  }

  // Estimates whole runs for one state of the core, which the baseline must have met for most of
  // its time. If the runs cannot be corrected, it must have met that state nearly always.
  // Corrections over a longer distance were off by 10%.
  std::optional<StateEstimate> corrected_to(CoreState state) const {
    const double target_load = state == CoreState::quiet ? 0 : 1;
    const auto loads =
        transformed(_pairs, [&](const auto& pair) { return load_of(reference_of(pair)); });
    const bool corrects = can_correct();
    const double distance = std::abs(plain_mean(loads).centre - target_load);
    if (distance >= (corrects ? 0.5 : 0.15)) {
      return std::nullopt;
    }
    StateEstimate found = as_measured();
    if (corrects) {
      std::vector<LogRatio> rounds = _all;
      const double centre = found.logarithm.centre;
      const Correction correction =
          correction_for(transformed(_all, &LogRatio::value), influences(target_load, centre));
      for (std::size_t index = 0; index < _all.size(); ++index) {
        rounds[index].value += correction.shifts[index];
      }
      found.logarithm =
          with_less_freedom(estimate_log_ratio(rounds, _estimator), correction.used_freedom);
      // The correction follows a straight line beyond the loads that were seen, and the truth may
      // not. A thread that comes and goes also leaves the caches cold in the quiet spells. A load
      // of 0.12 cost SQLite a third of what a full load did.
      const double bend = distance * exposed_part(centre) / 3;
      double& bias = found.logarithm.bias_allowance;
      bias = std::hypot(bias,
                        std::hypot(std::sqrt(correction.variance), bend, allowance(state, centre)));
    }
    return found;
  }

  static const RunRecord& reference_of(const Rounds::Pair& pair) {
    return pair.baseline ? *pair.baseline : *pair.variant;
  }

  const std::vector<Rounds::Pair>& _pairs;
  const Workload& _workload;
  std::size_t _metric;
  Estimator _estimator;
  std::vector<LogRatio> _all;
  double _best_width = 0;
};

} // namespace

CoreState ByState::nearest_to(CoreState wanted) const {
  if (estimates.contains(wanted)) {
    return wanted;
  }
  const auto other = estimates.begin(); // `mixed` comes last
  return other->second.round_indexes.size() * 10 >=
                 estimates.at(CoreState::mixed).round_indexes.size() * 9
             ? other->first
             : CoreState::mixed;
}

ByState ratio_by_state(const std::vector<Rounds::Pair>& pairs, const Workload& workload,
                       std::size_t metric, Estimator estimator) {
  return Series(pairs, workload, metric, estimator).by_state();
}

ByState cost_by_state(const std::vector<const RunRecord*>& runs, const Workload& workload,
                      std::size_t metric, Estimator estimator) {
  return ratio_by_state(
      transformed(runs, [](const RunRecord* run) { return Rounds::Pair{nullptr, run}; }), workload,
      metric, estimator);
}

} // namespace flagcost::stats
