#include "measure/methods/runner.hpp"

#include "base/host/host.hpp"
#include "measure/methods/loops.hpp"
#include "measure/methods/pausing.hpp"
#include "measure/run/suite_report.hpp"
#include "measure/stats/slices.hpp"
#include "measure/verify/expected_output.hpp"

namespace flagcost::measure {

Runner::Runner(const Study& study, const Workload& workload,
               const std::vector<RunRecord>& earlier_runs, run::Executor& executor,
               Listener listener)
    : _study(study), _workload(workload), _executor(executor), _listener(std::move(listener)),
      _gauge(std::make_shared<Gauge>(least_quiet_width(study.machine))) {
  for (const auto& run : earlier_runs) {
    if (run.workload == workload.name) {
      _runs.push_back(run);
      _next_round = std::max(_next_round, run.round + 1);
    }
  }
}

Runner::Runner(const Runner& whole, const Workload& part, unsigned number, run::Executor& executor,
               Listener listener)
    : objection_to_overlap(whole.objection_to_overlap), _study(whole._study), _workload(part),
      _executor(executor), _listener(std::move(listener)), _gauge(whole._gauge), _part(number),
      _runs(filtered(whole._runs, [&](const RunRecord& run) { return run.part == number; })),
      _next_round(whole._next_round) {}

void Runner::give_up(const std::string& variant, const Failure& failure) {
  if (!_failed.insert(variant).second) {
    return;
  }
  _listener.on_failure(variant, failure);
  for (const auto& other : _study.variants) {
    if (other.baseline == variant) {
      give_up(other.name,
              {Status::missing, fmt::format("there is nothing to compare with, as {} is {}",
                                            variant, name_of(failure.status))});
    }
  }
}

std::optional<Failure> Runner::check_output(const RunRecord& run, const run::Output& output) {
  const Variant& variant = _study.variant(run.variant);
  const std::pair key(variant.baseline, _workload.is_sliced() && run.phase == Phase::plain);
  return verify::compare_output(variant, output,
                                _first_outputs.try_emplace(key, output).first->second);
}

// A run of a suite has failed too if none of its benchmarks has a value.
std::optional<Failure> Runner::failure_of(const RunRecord& run, const run::Attempt& attempt) {
  const auto& samples = attempt.reading.samples;
  if (!attempt.failure && _workload.is_suite() &&
      std::ranges::count(samples, 0, &Sample::value) == std::ssize(samples)) {
    return run::failure_of_row(_workload.metrics.front(), attempt.reading);
  }
  return attempt.failure ? attempt.failure : check_output(run, attempt.reading.output);
}

// Gives up on a variant that failed. If its output was wrong, the baseline is run again first: an
// output that holds the time differs there too, and then the baseline is what fails.
void Runner::blame(const RunRecord& run, const Failure& failure) {
  const std::string& baseline = baseline_of(run.variant);
  if (failure.status != Status::wrong_output || baseline == run.variant) {
    give_up(run.variant, failure);
    return;
  }
  const run::Attempt again = run_alone({baseline}, run.phase);
  const auto varies = check_output({.variant = baseline, .phase = run.phase}, again.reading.output);
  if (varies && !again.failure) {
    give_up(baseline, *varies);
  }
  give_up(run.variant, failure);
}

// Returns whether pausing the run, or moving its code, is shown to cause the failure. The variant
// then goes on without that. A failure that comes and goes by itself is the variant's own.
bool Runner::excuse(const RunRecord& run, const Failure& failure, Pausing pausing) {
  const auto fails = [&](const run::Attempt& attempt) {
    return failure_of(run, attempt).has_value();
  };
  // Suspect runs may pass for up to `most_seconds_passing`. More failures are then necessary, to
  // rule out chance.
  const auto fails_only_in = [&](const std::function<run::Attempt()>& suspect_run,
                                 double most_seconds_passing) {
    constexpr int enough_in_a_row = 3;
    constexpr int enough_among_passes = 8;
    double seconds_passing = 0;
    for (int failures = 0;
         failures < (seconds_passing > 0 ? enough_among_passes : enough_in_a_row);) {
      const Stopwatch clock;
      if (const run::Attempt attempt = suspect_run(); fails(attempt)) {
        ++failures;
      } else {
        seconds_passing += std::max(clock.seconds(), attempt.outcome.wall_seconds);
      }
      if (seconds_passing > most_seconds_passing || fails(run_alone({run.variant}, run.phase))) {
        return false;
      }
    }
    return true;
  };
  const auto paused_run = [&] {
    const TimedTurns pauses{.may_pause = true,
                            .work_seconds = seconds_for({{run.variant}}),
                            .stops_clock = reads_wall_clock(_workload),
                            .pauses_every_turn = true};
    return _executor.run({{run.variant}}, signal_timer(*_gauge, pauses)).front();
  };
  // On a busy core a short run can end before its first pause, so one that passes proves little.
  constexpr double seconds_to_catch_a_pause = 3;
  if (pausing == Pausing::allowed && fails_only_in(paused_run, seconds_to_catch_a_pause)) {
    objections_to_pausing[run.variant] = fails_in_turns;
    return true;
  }
  if (run.layout > 0 &&
      fails_only_in([&] { return run_alone({run.variant, run.layout}, run.phase); }, 0)) {
    stop_moving(run.variant, "it fails when it is linked again: " + failure.reason);
    return true;
  }
  return false;
}

void Runner::stop_moving(const std::string& variant, const std::string& reason) {
  _executor.stop_moving(variant);
  _listener.on_note(variant, "its code could not be moved, as " + reason);
}

bool Runner::record(RunRecord run, const run::Attempt& attempt, Pausing pausing) {
  const auto failure = failure_of(run, attempt);
  run.part = _part;
  run.wall_seconds = attempt.outcome.wall_seconds;
  run.cpu_seconds = attempt.outcome.cpu_seconds;
  const bool hides_memory =
      _workload.is_suite() && suites::harness_with(_workload.parts.front().harness).hides_memory;
  run.peak_kib = hides_memory ? 0 : attempt.outcome.peak_kib;
  run.gauge = attempt.observed.gauge;
  run.loop_seconds = attempt.observed.loop_seconds;
  // The failure is reported before its run, so that a kill between the two cannot hide it.
  if (!failure) {
    run.samples = attempt.reading.samples;
    for (std::size_t row = 0; _workload.is_suite() && row < run.samples.size(); ++row) {
      if (const Metric& metric = _workload.metrics[row]; run.samples[row].value == 0) {
        _listener.on_row_failure(run.variant, metric,
                                 *run::failure_of_row(metric, attempt.reading));
      }
    }
    if (run.phase != Phase::plain) {
      _latest_cpu_seconds[run.variant] = attempt.outcome.cpu_seconds;
    }
  } else if (run.phase == Phase::pilot) {
    _pilot_failures.emplace_back(run, *failure);
  } else if (excuse(run, *failure, pausing)) {
    run.phase = Phase::pilot;
  } else {
    blame(run, *failure);
  }
  run.status = failure ? failure->status : Status::ok;
  _runs.push_back(run);
  _listener.on_run(run, !failure && attempt.outcome.survivors > 0);
  return !failure;
}

// Gives each attempt of a round its samples.
void Runner::read_slices(std::map<std::string, run::Attempt>& round) {
  for (std::size_t metric = 0; metric < _workload.metrics.size(); ++metric) {
    std::map<std::string, std::span<Slice>> slices;
    for (auto& [variant, attempt] : round) {
      if (metric < attempt.observed.slices.size()) {
        slices[variant] = attempt.observed.slices[metric];
      }
    }
    _loop_histories[metric].review(slices, _gauge->interrupted_share());
  }
  for (auto& [variant, attempt] : round) {
    // A run without its baseline does not count, but its record still needs values.
    const auto baseline = round.find(baseline_of(variant));
    const bool is_paired = baseline != round.end() && !baseline->second.failure;
    const auto& others = (is_paired ? baseline->second : attempt).observed.slices;
    attempt.reading.samples.clear();
    for (std::size_t metric = 0; !attempt.failure && metric < others.size(); ++metric) {
      const std::vector<Slice>& own = attempt.observed.slices.at(metric);
      if (own.size() != others[metric].size()) {
        attempt.failure = {Status::wrong_output,
                           fmt::format("it ran the loop '{}' more or less often than its baseline",
                                       _workload.metrics[metric].name)};
      }
      attempt.reading.samples.push_back(
          stats::sample_of_slices(own, others[metric], _workload.metrics[metric]));
    }
  }
}

run::Attempt Runner::run_alone(run::RunRequest request, Phase phase) {
  request.is_plain = phase == Phase::plain;
  if (!_workload.is_sliced()) {
    return _executor.run({request}, run::time_by_wall_clock).front();
  }
  if (phase == Phase::plain) {
    run::Attempt attempt = _executor.run({request}, plain_timer(_workload)).front();
    attempt.reading.samples.clear();
    for (std::size_t metric = 0; !attempt.failure && metric < attempt.observed.slices.size();
         ++metric) {
      const std::vector<Slice>& slices = attempt.observed.slices[metric];
      attempt.reading.samples.push_back(
          stats::sample_of_slices(slices, slices, _workload.metrics[metric]));
    }
    return attempt;
  }
  std::map<std::string, run::Attempt> round{
      {request.variant, _executor.run({request}, slice_timer(_workload, *_gauge, {})).front()}};
  read_slices(round);
  return round.begin()->second;
}

std::optional<run::Usage> Runner::warm_up(const std::string& variant, run::Watch watch) {
  const run::Attempt attempt = run_alone({.variant = variant, .watch = watch}, Phase::warm_up);
  const bool good = record({.workload = _workload.name,
                            .variant = variant,
                            .phase = Phase::warm_up,
                            .round = _next_round++},
                           attempt);
  _warm_ups[variant].push_back(attempt);
  return good ? std::optional(attempt.used) : std::nullopt;
}

double Runner::relative_length(const std::string& variant) const {
  const auto own = _latest_cpu_seconds.find(variant);
  const auto base = _latest_cpu_seconds.find(baseline_of(variant));
  const bool both_ran = own != _latest_cpu_seconds.end() && base != _latest_cpu_seconds.end();
  return both_ran ? own->second / base->second : 1;
}

std::mt19937_64 Runner::random_for_round() const {
  const std::uint64_t seed = _study.settings.seed;
  std::seed_seq seeds{seed, seed >> 32U, std::uint64_t{_next_round}};
  return std::mt19937_64(seeds);
}

double Runner::seconds_for(const std::vector<run::RunRequest>& requests) const {
  double seconds = 0;
  for (const auto& request : requests) {
    seconds += _latest_cpu_seconds.at(request.variant);
  }
  return seconds;
}

double Runner::usual_wall_seconds(const std::string& variant) const {
  const auto found = _warm_ups.find(variant);
  return found == _warm_ups.end() || found->second.empty()
             ? 0
             : found->second.back().outcome.wall_seconds;
}

Pausing Runner::pausing_for(const std::vector<run::RunRequest>& round) const {
  const bool may_pause = std::ranges::all_of(round, [&](const run::RunRequest& request) {
    const auto verdict = objections_to_pausing.find(request.variant);
    return verdict != objections_to_pausing.end() && !verdict->second;
  });
  return may_pause ? Pausing::allowed : Pausing::forbidden;
}

run::Timer Runner::timer_for(const std::vector<run::RunRequest>& requests, Pausing pausing,
                             double wait_seconds) {
  const CoreState awaited = _study.settings.core;
  wait_seconds = awaited == CoreState::mixed ? 0 : wait_seconds;
  if (_workload.is_sliced()) {
    // A study may have only a few rounds, so the first ones wait only for the state of the core
    // that the user asked for. Later ones gather data on the other state too.
    constexpr std::ptrdiff_t first_rounds = 5;
    const bool serves_other =
        wait_seconds > 0 && std::ranges::count(_runs, Phase::measure, &RunRecord::phase) >=
                                first_rounds * std::ssize(requests);
    return slice_timer(_workload, *_gauge,
                       {awaited, wait_seconds, random_for_round()(), serves_other});
  }
  if (pausing == Pausing::forbidden) {
    return signal_timer(*_gauge, {});
  }
  return signal_timer(
      *_gauge, {true, awaited, wait_seconds, seconds_for(requests), reads_wall_clock(_workload)});
}

std::vector<run::RunRequest> Runner::requests_for(const Strings& variants, unsigned layout) const {
  auto requests = transformed(variants, [&](const std::string& variant) {
    return run::RunRequest{variant, _executor.can_move(variant) ? layout : 0,
                           relative_length(variant)};
  });
  std::ranges::shuffle(requests, random_for_round());
  return requests;
}

void Runner::plain_round(const Strings& variants, unsigned layout) {
  auto requests = requests_for(variants, layout);
  // The baseline's first output is what all others are compared with, so it must run first.
  const std::string& baseline = baseline_of(variants.front());
  if (!_first_outputs.contains({baseline, _workload.is_sliced()})) {
    std::ranges::stable_partition(requests,
                                  [&](const auto& request) { return request.variant == baseline; });
  }
  RunRecord run{.workload = _workload.name,
                .phase = Phase::plain,
                .round = _next_round++,
                .round_size = static_cast<unsigned>(requests.size())};
  for (const run::RunRequest& request : requests) {
    run.variant = request.variant;
    run.layout = request.layout;
    if (!record(run, run_alone(request, Phase::plain)) && run.variant == baseline) {
      return;
    }
  }
}

bool Runner::passes_pilot(const Strings& variants, const Method& method) {
  constexpr int tries = 3;
  _pilot_failures.clear();
  const auto passes = [&](int /*try*/) { return round(variants, method, Phase::pilot, 0); };
  if (!passes(0) && !std::ranges::all_of(std::views::iota(0, tries), passes)) {
    return false;
  }
  const Pausing pausing = _workload.is_sliced() ? Pausing::forbidden : Pausing::allowed;
  if (std::ranges::any_of(_pilot_failures, [&](const auto& one) {
        return excuse(one.first, one.second, pausing);
      })) {
    return false;
  }
  for (const auto& [run, failure] : _pilot_failures) {
    blame(run, failure);
  }
  return true;
}

bool Runner::round(const Strings& variants, const Method& method, Phase phase, unsigned layout) {
  const auto requests = requests_for(variants, layout);
  const Pausing pausing = _workload.is_sliced() ? Pausing::forbidden : pausing_for(requests);
  RunRecord run{.workload = _workload.name,
                .phase = phase,
                .method = method.id(),
                .round = _next_round++,
                .round_size = static_cast<unsigned>(requests.size())};
  bool all_good = true;
  // Slices are compared with the baseline's, so they can be recorded only after the whole round.
  std::map<std::string, run::Attempt> sliced;
  const auto record_as = [&](const std::string& variant, const run::Attempt& attempt) {
    run.variant = variant;
    run.layout = find_by(requests, variant, &run::RunRequest::variant)->layout;
    all_good = record(run, attempt, pausing) && all_good;
  };
  method.run_round(*this, requests, [&](const std::string& variant, const run::Attempt& attempt) {
    if (_workload.is_sliced()) {
      sliced[variant] = attempt;
    } else {
      record_as(variant, attempt);
    }
  });
  read_slices(sliced);
  for (const auto& [variant, attempt] : sliced) {
    record_as(variant, attempt);
  }
  return all_good;
}

} // namespace flagcost::measure
