#include "report/report.hpp"
#include "report/warnings.hpp"
#include "stats/by_state.hpp"

#include <cmath>

namespace flagcost::report {
namespace {

GaugeSummary summarise_gauge(const std::vector<GaugeRecord>& records) {
  const auto mean = [&](double GaugeRecord::* field) {
    return stats::plain_mean(transformed(records, field)).centre;
  };
  std::vector<double> clocks = transformed(records, &GaugeRecord::gigahertz);
  std::ranges::sort(clocks);
  const std::size_t outliers = clocks.size() / 10;
  return {mean(&GaugeRecord::quiet_share),
          mean(&GaugeRecord::load),
          std::ranges::max(transformed(records, &GaugeRecord::best_width)),
          {clocks[outliers], clocks[clocks.size() - 1 - outliers]}};
}

// Makes the builds and cells of one workload.
struct SectionMaker {
  const Results& results;
  const Workload& workload;
  const stats::Rounds& rounds;
  CoreState wanted_core;

  Section make(const std::vector<Variant>& variants) const {
    Section section{.workload = workload};
    section.rows = transformed(workload.metrics, [](const Metric& metric) { return Row{metric}; });
    for (const auto& variant : variants) {
      section.builds.push_back(summary_of(variant));
      add_cells(section.rows, variant);
    }
    return section;
  }

  BuildRecord build(const std::string& variant) const {
    return results.build(workload.name, variant);
  }

  // The baseline that the variant was measured with, whatever --baseline says.
  const std::string& ran_with(const std::string& variant) const {
    return results.study.variant(variant).baseline;
  }

  // An identical build was not run: its samples are those of the baseline that it was run with.
  std::string measured_as(const std::string& variant) const {
    return build(variant).identical ? ran_with(variant) : variant;
  }

  // The sets of paired runs that lead from a baseline to a variant, each with its sign.
  using Paths = std::vector<std::pair<std::vector<stats::Rounds::Pair>, double>>;
  Paths paths_between(const std::string& variant, const std::string& baseline) const {
    if (variant == baseline) {
      return {};
    }
    if (auto pairs = rounds.pairs_of(variant, baseline); !pairs.empty()) {
      return {{std::move(pairs), 1}};
    }
    // Under --baseline the two may never have met, but both have met the study's own baseline.
    Paths paths{{rounds.pairs_of(variant, ran_with(variant)), 1},
                {rounds.pairs_of(baseline, ran_with(baseline)), -1}};
    if (paths[0].first.empty() || paths[1].first.empty()) {
      fail("the result file has no round that compares {} with {}; it is damaged", variant,
           baseline);
    }
    return paths;
  }

  // A baseline may run under both methods. Lockstep's switching adds a little to a value, so the
  // alternating runs are shown if there are any.
  std::vector<const RunRecord*> shown_runs(const std::string& variant) const {
    auto runs = rounds.runs_of(variant);
    if (std::ranges::count(runs, MethodId::alternate, &RunRecord::method) > 0) {
      std::erase_if(runs, [](const RunRecord* run) { return run->method != MethodId::alternate; });
    }
    return runs;
  }

  // The wall time of a run that was paused is of no use, so the row of its time stands for it.
  // Without such a row, only runs on several cores are known not to have been paused.
  std::optional<Slowdown>
  parting_cpu_slowdown(const std::vector<stats::Rounds::Pair>& pairs) const {
    constexpr double least_difference = 0.03;
    const auto& metrics = workload.metrics;
    const auto time = std::ranges::find(metrics, "", &Metric::pattern);
    if (pairs.empty() || workload.is_sliced() ||
        (time == metrics.end() && workload.run.cpus == 1)) {
      return std::nullopt;
    }
    const auto wall_seconds = [&](const RunRecord& run) {
      const auto row = static_cast<std::size_t>(time - metrics.begin());
      return time == metrics.end() ? run.wall_seconds : run.samples.at(row).value;
    };
    std::vector<stats::LogRatio> cpu;
    std::vector<stats::LogRatio> excess;
    for (const auto& [base, own] : pairs) {
      cpu.push_back({std::log(own->cpu_seconds / base->cpu_seconds), own->layout});
      excess.push_back(
          {cpu.back().value - std::log(wall_seconds(*own) / wall_seconds(*base)), own->layout});
      if (!std::isfinite(excess.back().value)) {
        return std::nullopt;
      }
    }
    const auto [centre, half_width] = stats::interval(stats::estimate_log_ratio(excess));
    if (std::abs(centre) < std::max(least_difference, half_width.value_or(HUGE_VAL))) {
      return std::nullopt;
    }
    return slowdown_of(stats::interval(stats::estimate_log_ratio(cpu)),
                       results.study.settings.precision);
  }

  BuildSummary summary_of(const Variant& variant) const {
    BuildSummary summary{.record = build(variant.name)};
    if (const Coverage* weakest = weakest_coverage(summary.record)) {
      summary.audit = weakest->verdict;
    }
    std::vector<GaugeRecord> readings;
    for (const auto* run : rounds.runs_of(measured_as(variant.name))) {
      summary.peak_kib = std::max(summary.peak_kib, run->peak_kib);
      if (run->gauge) {
        readings.push_back(*run->gauge);
      }
    }
    if (!readings.empty()) {
      summary.gauge = summarise_gauge(readings);
    }
    if (!failure_of(variant)) {
      summary.cpu_slowdown = parting_cpu_slowdown(
          rounds.pairs_of(measured_as(variant.name), measured_as(variant.baseline)));
    }
    return summary;
  }

  std::optional<Cell> failure_of(const Variant& variant) const {
    if (const BuildRecord own = build(variant.name); own.status != Status::ok) {
      return Cell{.status = own.status, .reason = own.reason};
    }
    if (const Status base = build(variant.baseline).status; base != Status::ok) {
      return Cell{.reason = fmt::format("there is nothing to compare with, as {} is {}",
                                        variant.baseline, name_of(base))};
    }
    if (rounds.runs_of(measured_as(variant.name)).empty() ||
        rounds.runs_of(measured_as(variant.baseline)).empty()) {
      return Cell{.reason = "the study stopped before a whole round; continue it with --resume"};
    }
    return std::nullopt;
  }

  // Sets the slowdowns. A state counts only if every path has it.
  void set_slowdowns(Cell& cell, const Paths& paths, std::size_t metric) const {
    const double precision = results.study.settings.precision;
    const auto found = transformed(paths, [&](const auto& path) {
      return stats::ratio_by_state(path.first, workload, metric);
    });
    const auto add_state = [&](CoreState state) {
      std::vector<LogTerm> terms;
      std::size_t count = SIZE_MAX;
      for (std::size_t path = 0; path < paths.size(); ++path) {
        const auto entry = found[path].estimates.find(state);
        if (entry == found[path].estimates.end()) {
          return;
        }
        terms.push_back({stats::scaled(entry->second.logarithm, paths[path].second)});
        count = std::min(count, entry->second.places.size());
      }
      cell.by_core.try_emplace(state, std::move(terms), count, precision);
    };
    std::ranges::for_each(std::array{CoreState::quiet, CoreState::shared, CoreState::mixed},
                          add_state);
    CoreState state = found.front().nearest_to(wanted_core);
    state = cell.by_core.contains(state) ? state : CoreState::mixed;
    cell.compare(cell.by_core.at(state).log_ratio, precision);
    cell.by_core.erase(CoreState::mixed);
    if (std::ranges::all_of(found, &stats::ByState::is_gauged)) {
      cell.core = state;
    }
  }

  // The value is of the same state as the slowdown, if the runs were sliced. That of whole runs is
  // as it was measured, and only what is compared across files is corrected to a state.
  void set_value(Cell& cell, const std::vector<const RunRecord*>& runs, std::size_t metric) const {
    const stats::ByState found = stats::cost_by_state(runs, workload, metric);
    const CoreState state = found.nearest_to(cell.core.value_or(wanted_core));
    const double sign = workload.metrics[metric].cost_sign();
    const CoreState sorted_into = workload.is_sliced() ? state : CoreState::mixed;
    const stats::StateEstimate& costs = found.estimates.at(sorted_into);
    const auto values = transformed(costs.places, [&](std::size_t place) {
      return runs[place]->samples.at(metric).value_in(sorted_into);
    });
    cell.samples = values;
    if (results.study.settings.runs > 0) { // each round was asked for, so it is listed
      cell.samples = transformed(runs, [&](const RunRecord* run) {
        const Sample& sample = run->samples.at(metric);
        return sample.value_in(sorted_into) > 0 ? sample.value_in(sorted_into) : sample.value;
      });
    }
    const stats::Estimate estimate = stats::trimmed_mean(values);
    cell.value = estimate.centre;
    cell.method = runs.front()->method;
    if (estimate.freedom > 0) {
      cell.standard_error = stats::standard_error(estimate);
    }
    cell.log_cost.estimate = costs.logarithm;
    cell.log_cost.estimate.centre = sign * std::log(cell.value);
    for (const auto& [pure, cost] : found.estimates) {
      cell.log_cost_in[pure] = {cost.logarithm};
    }
    cell.log_cost_in.erase(CoreState::mixed);
    if (found.is_gauged && !cell.core) {
      cell.core = state;
    }
  }

  void add_cells(std::vector<Row>& rows, const Variant& variant) const {
    if (const auto failure = failure_of(variant)) {
      for (auto& row : rows) {
        row.cells.push_back(*failure);
      }
      return;
    }
    const std::string measured = measured_as(variant.name);
    const auto runs = shown_runs(measured);
    const Paths paths = paths_between(measured, measured_as(variant.baseline));
    for (std::size_t metric = 0; metric < rows.size(); ++metric) {
      Cell& cell = rows[metric].cells.emplace_back(Cell{.status = Status::ok});
      if (paths.empty()) {
        cell.compare({}, 0);
      } else {
        set_slowdowns(cell, paths, metric);
      }
      set_value(cell, runs, metric);
      if (paths.empty() && measured != variant.name) {
        cell.samples.clear();
        cell.method = MethodId::automatic;
      }
    }
  }
};

// Makes `name` the first column, and the new baseline of all variants that had the same one as it.
void rebase(std::vector<Variant>& variants, const std::string& name) {
  require_known(name, names_of(variants), "--baseline: there is no variant '{}'", name);
  const auto chosen = std::ranges::find(variants, name, &Variant::name);
  const std::string former = chosen->baseline;
  for (auto& variant : variants) {
    variant.baseline = variant.baseline == former ? name : variant.baseline;
  }
  std::rotate(variants.begin(), chosen, chosen + 1);
}

} // namespace

Table make_table(const Results& results, const std::string& baseline, const std::string& file,
                 std::optional<CoreState> core) {
  Table table{
      .study = results.study, .finished = results.finished, .explanations = results.explanations};
  if (!baseline.empty()) {
    rebase(table.study.variants, baseline);
  }
  CoreState& wanted_core = table.study.settings.core;
  wanted_core = core.value_or(wanted_core);
  const Study& study = results.study;
  table.result_sets = {{.name = study.label.empty() ? study.name : study.label,
                        .label = study.label,
                        .file = file,
                        .first_variant = study.variants.front().name,
                        .started = study.started,
                        .command_line = study.command_line,
                        .facts = study.machine}};
  for (const auto& variant : table.study.variants) {
    table.columns.push_back({.title = variant.name, .variant = variant.name, .result_sets = {0}});
  }
  auto rounds = stats::Rounds::by_workload(results.runs);
  for (const auto& workload : study.workloads) {
    table.sections.push_back(SectionMaker(results, workload, rounds[workload.name], wanted_core)
                                 .make(table.study.variants));
  }
  table.warnings = warnings_about(study);
  table.update_geomeans();
  return table;
}

} // namespace flagcost::report
