#include "measure/runner.hpp"

#include "verify/expected_output.hpp"

#include <random>

namespace flagcost::measure {

Runner::Runner(const Study& study, const Workload& workload,
               const std::vector<RunRecord>& earlier_runs, run::Executor& executor,
               Listener listener)
    : _study(study), _workload(workload), _executor(executor), _listener(std::move(listener)) {
  for (const auto& run : earlier_runs) {
    if (run.workload == workload.name) {
      _runs.push_back(run);
      _next_round = std::max(_next_round, run.round + 1);
    }
  }
}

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
  const run::Output& expected = _first_outputs.try_emplace(variant.baseline, output).first->second;
  std::optional<Failure> failure = verify::compare_output(variant, output, expected);
  if (failure && !variant.is_baseline() && run.phase != Phase::pilot) {
    // The variant may not be to blame: output that includes the time changes for the baseline too.
    const run::Attempt again = _executor.run_alone({variant.baseline, run.layout});
    const auto varies =
        verify::compare_output(_study.variant(variant.baseline), again.reading.output, expected);
    if (varies && !again.failure) {
      give_up(variant.baseline, *varies);
    }
  }
  return failure;
}

bool Runner::record(RunRecord run, const run::Attempt& attempt) {
  const auto failure =
      attempt.failure ? attempt.failure : check_output(run, attempt.reading.output);
  run.wall_seconds = attempt.outcome.wall_seconds;
  run.cpu_seconds = attempt.outcome.cpu_seconds;
  run.peak_kib = attempt.outcome.peak_kib;
  if (failure) {
    run.status = failure->status;
  } else {
    run.samples = attempt.reading.samples;
    _latest_cpu_seconds[run.variant] = attempt.outcome.cpu_seconds;
  }
  // The failure is reported before its run, so that a kill between the two cannot hide it.
  if (failure && run.phase != Phase::pilot) {
    give_up(run.variant, *failure);
  }
  _runs.push_back(run);
  _listener.on_run(run, !failure && attempt.outcome.survivors > 0);
  return !failure;
}

std::optional<run::UsedFiles> Runner::warm_up(const std::string& variant, unsigned layout,
                                              std::vector<fs::path> watched) {
  const run::Attempt attempt =
      _executor.run_alone({.variant = variant, .layout = layout, .watched = std::move(watched)});
  const bool good = record({.workload = _workload.name,
                            .variant = variant,
                            .phase = Phase::warm_up,
                            .round = _next_round++,
                            .layout = layout},
                           attempt);
  return good ? std::optional(attempt.used) : std::nullopt;
}

double Runner::relative_length(const std::string& variant) const {
  const auto own = _latest_cpu_seconds.find(variant);
  const auto base = _latest_cpu_seconds.find(baseline_of(variant));
  const bool both_ran = own != _latest_cpu_seconds.end() && base != _latest_cpu_seconds.end();
  return both_ran ? own->second / base->second : 1;
}

bool Runner::round(const Strings& variants, const Method& method, Phase phase, unsigned layout) {
  auto requests = transformed(variants, [&](const std::string& variant) {
    return run::RunRequest{variant, layout, relative_length(variant)};
  });
  const std::uint64_t seed = _study.settings.seed;
  std::seed_seq seeds{seed, seed >> 32U, std::uint64_t{_next_round}};
  std::shuffle(requests.begin(), requests.end(), std::mt19937_64(seeds));

  RunRecord run{.workload = _workload.name,
                .phase = phase,
                .method = method.id(),
                .round = _next_round++,
                .round_size = static_cast<unsigned>(requests.size()),
                .layout = layout};
  bool all_good = true;
  method.run_round(_executor, requests,
                   [&](const std::string& variant, const run::Attempt& attempt) {
                     run.variant = variant;
                     all_good = record(run, attempt) && all_good;
                   });
  return all_good;
}

} // namespace flagcost::measure
