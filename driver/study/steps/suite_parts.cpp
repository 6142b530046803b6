#include "study/steps/suite_parts.hpp"

namespace flagcost::study {

SuiteParts::SuiteParts(const measure::Runner& whole, const measure::Listener& listener,
                       run::ProcessExecutor& executor, BuildRecords& records)
    : _records(records), _parts(whole.workload().split_into_parts()) {
  for (const Workload& part : _parts) {
    measure::Listener own = listener;
    own.on_row_failure = [&records](const std::string& variant, const Metric& row,
                                    const Failure& failure) {
      records.add_row_failure(variant, row.name, failure);
    };
    // The report tells by itself that a variant has nothing to compare with.
    own.on_failure = [&records, &part](const std::string& variant, const Failure& failure) {
      for (const Metric& row :
           failure.status == Status::missing ? std::vector<Metric>() : part.metrics) {
        records.add_row_failure(variant, row.name, failure);
      }
    };
    _runners.emplace_back(whole, part, static_cast<unsigned>(_runners.size()),
                          _executors.emplace_back(executor, part), own);
  }
}

// Returns the variants that are left. In a resumed study they keep their methods.
measure::MethodsByVariant SuiteParts::warm_up(measure::Runner& runner, const Strings& variants) {
  measure::MethodsByVariant left;
  for (const std::string& variant : variants) {
    const auto failed_rows = _records.of(variant).failed_rows;
    if (std::ranges::all_of(runner.workload().metrics,
                            [&](const Metric& row) { return failed_rows.contains(row.name); })) {
      runner.give_up(variant, {Status::missing});
    }
    const auto used =
        runner.has_failed(variant) ? std::nullopt : runner.warm_up(variant, run::Watch::threads);
    if (!used) {
      continue;
    }
    if (used->busy_threads > used->cores && variant == runner.baseline_of(variant)) {
      _records.add_note(
          variant, "some benchmarks have more threads than the runs had cores, so those took "
                   "turns; to let them work side by side, raise --cpus or the recipe's 'cpus'");
    }
    const auto earlier = runner.rounds(Phase::measure).runs_of(variant);
    left[variant] = earlier.empty() ? MethodId::automatic : earlier.back()->method;
  }
  return left;
}

std::vector<measure::Subject> SuiteParts::prepare(const Strings& variants, Progress& progress) {
  constexpr double usual_rounds = 50;
  std::vector<measure::Subject> subjects;
  for (measure::Runner& runner : _runners) {
    progress.status(fmt::format("warming {} up: {}", runner.workload().name,
                                runner.workload().metrics.front().name));
    const measure::MethodsByVariant left = warm_up(runner, variants);
    subjects.push_back({&runner, measure::choose_methods(runner, left, progress)});
    for (const std::string& variant : std::views::keys(left)) {
      _usual_seconds += std::min(usual_rounds * runner.usual_wall_seconds(variant),
                                 runner.study().settings.max_seconds);
    }
  }
  return subjects;
}

} // namespace flagcost::study
