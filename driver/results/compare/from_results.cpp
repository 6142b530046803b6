#include "measure/stats/plain_check.hpp"
#include "results/compare/compare.hpp"
#include "results/compare/resources.hpp"
#include "results/compare/warnings.hpp"
#include "results/compare/wording.hpp"

#include <cmath>
#include <set>

namespace flagcost::compare {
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

std::size_t count_layouts(const std::vector<const RunRecord*>& runs) {
  const auto layouts = transformed(runs, &RunRecord::layout);
  return std::set(layouts.begin(), layouts.end()).size();
}

std::string remark_on(const stats::CheckedRow& row, CoreState state, MethodId method) {
  const std::string precise =
      method == MethodId::alternate ? "runs with breaks" : std::string(name_of(method));
  if (row.finding == stats::PlainFinding::other_value) {
    return fmt::format("this comes from plain, unbroken runs, because the values themselves came "
                       "out differently with {}",
                       precise);
  }
  if (row.finding == stats::PlainFinding::rare_passes) {
    return "this comes from plain, unbroken runs, because the loop has heavy passes that are too "
           "rare for the shorter, sliced runs";
  }
  if (row.finding == stats::PlainFinding::warming_up) {
    return "this comes from a few longer runs, because the benchmark is still warming up in short "
           "ones";
  }
  if (row.is_taken_over()) {
    const double centre = row.precise.estimates.at(CoreState::mixed).logarithm.centre;
    return fmt::format("this comes from plain, unbroken runs, because they contradict the {} that "
                       "was found with {}",
                       format_ratio({std::exp(centre)}), precise);
  }
  return row.precise.estimates.at(state).logarithm.is_of_totals
             ? "some runs of one side were far slower than the rest, so the slowdown is that of "
               "all runs together"
             : "";
}

// Makes the builds and cells of one workload.
struct SectionMaker {
  const Results& results;
  const Workload& workload;
  const stats::Rounds& rounds;
  const stats::Rounds& plain_rounds;
  CoreState wanted_core;
  Estimator estimator = results.study.settings.estimator;
  BuildRecord unreached = results.build("", "");

  Subtable make(const std::vector<Variant>& variants) const {
    Subtable subtable{.workload = workload};
    subtable.builds =
        transformed(variants, [&](const Variant& variant) { return summary_of(variant); });
    subtable.rows = workload.is_suite() ? rows_of_parts(variants) : rows_for(variants);
    for (const auto& work : stats::outside_work_of(workload, plain_rounds, names_of(variants))) {
      if (needs_row(work, variants)) {
        subtable.rows.push_back(row_for(work, variants));
        break;
      }
    }
    return subtable;
  }

  // Work outside the loops gets a row if there is much of it, or if it is slowed more than any
  // loop.
  bool needs_row(const stats::OutsideWork& work, const std::vector<Variant>& variants) const {
    return std::ranges::any_of(variants, [&](const Variant& variant) {
      const auto own = work.estimate(variant.name, ran_with(variant.name));
      const stats::PairedRounds paired = rounds_of(variant.name, ran_with(variant.name));
      if (!own || paired.precise.empty() || failure_of(variant)) {
        return false;
      }
      const auto loops = transformed(std::views::iota(std::size_t{0}, workload.metrics.size()),
                                     [&](std::size_t metric) {
                                       return stats::check_row(paired, workload, metric, estimator);
                                     });
      return work.is_always_a_row || work.check(own->logarithm, loops) > stats::PlainFinding::doubt;
    });
  }

  // A recipe that names its loops has said what its mean is to cover.
  Row row_for(const stats::OutsideWork& work, const std::vector<Variant>& variants) const {
    const stats::Rounds own_rounds(work.runs, workload.name);
    Row row =
        SectionMaker{results, work.workload, own_rounds, {}, wanted_core}.row_for(variants, 0);
    row.in_means = workload.outside_loops != WorkOutsideLoops::unknown;
    for (Cell& cell : row.cells) {
      cell.is_plain = true;
      cell.core = CoreState::mixed;
    }
    return row;
  }

  std::vector<Row> rows_of_parts(const std::vector<Variant>& variants) const {
    std::vector<Row> rows;
    for (unsigned number = 0; const Workload& part : workload.split_into_parts()) {
      append(rows, SectionMaker{results, part, rounds.of_part(number), plain_rounds.of_part(number),
                                wanted_core}
                       .rows_for(variants));
      ++number;
    }
    return rows;
  }

  const BuildRecord& build(const std::string& variant) const {
    const auto found = results.builds.find({workload.name, variant});
    return found != results.builds.end() ? found->second : unreached;
  }

  // The baseline that the variant was measured with, whatever --baseline says.
  const std::string& ran_with(const std::string& variant) const {
    return results.study.variant(variant).baseline;
  }

  // An identical build was not run: its samples are those of the baseline that it was run with.
  std::string measured_as(const std::string& variant) const {
    return build(variant).identical ? ran_with(variant) : variant;
  }

  stats::PairedRounds rounds_of(const std::string& variant, const std::string& baseline) const {
    return {rounds.pairs_of(variant, baseline), plain_rounds.pairs_of(variant, baseline)};
  }

  // One step on the way from a baseline to a variant.
  struct Leg {
    stats::CheckedRow row;
    double sign = 1;
  };

  std::vector<Leg> legs_between(const std::string& variant, const std::string& baseline,
                                std::size_t metric) const {
    if (variant == baseline) {
      return {};
    }
    const auto leg = [&](const std::string& to, const std::string& from, double sign) {
      const stats::PairedRounds paired = rounds_of(to, from);
      if (paired.precise.empty()) {
        fail("the result file has no round that compares {} with {}; it is damaged", variant,
             baseline);
      }
      return Leg{stats::check_row(paired, workload, metric, estimator), sign};
    };
    if (baseline == ran_with(variant) || variant == ran_with(baseline)) {
      return {leg(variant, baseline, 1)};
    }
    // Under --baseline the two may never have met, or not in enough plain rounds. But both have met
    // the study's own baseline.
    std::vector<Leg> legs{leg(variant, ran_with(variant), 1),
                          leg(baseline, ran_with(baseline), -1)};
    if (rounds.pairs_of(variant, baseline).empty() ||
        std::ranges::any_of(legs, &stats::CheckedRow::is_taken_over, &Leg::row)) {
      return legs;
    }
    return {leg(variant, baseline, 1)};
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

  // Each part has a method of its own, so its runs are paired apart from the others'.
  PartRounds rounds_by_part(const std::string& variant, const std::string& baseline) const {
    PartRounds parts;
    for (unsigned part = 0; part < std::max<std::size_t>(workload.parts.size(), 1); ++part) {
      parts.push_back({rounds.of_part(part).pairs_of(variant, baseline),
                       plain_rounds.of_part(part).pairs_of(variant, baseline)});
    }
    std::erase_if(parts, [](const stats::PairedRounds& part) { return part.precise.empty(); });
    return parts;
  }

  BuildSummary summary_of(const Variant& variant) const {
    BuildSummary summary{.record = results.build(workload.name, variant.name)};
    if (const Finding* weakest = weakest_coverage(summary.record)) {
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
      const PartRounds parts =
          rounds_by_part(measured_as(variant.name), measured_as(variant.baseline));
      summary.cpu_slowdown = parting_cpu_slowdown(results.study, workload, parts);
      summary.memory_growth = memory_growth(results.study, workload, parts);
    }
    return summary;
  }

  // A build's failure is that of all its rows.
  std::optional<Failure> failure_in(const std::string& variant, const std::string& row) const {
    const BuildRecord& own = build(variant);
    if (own.status != Status::ok) {
      return Failure{own.status, own.reason};
    }
    const auto& failed_rows = build(measured_as(variant)).failed_rows;
    return failed_rows.contains(row) ? std::optional(failed_rows.at(row)) : std::nullopt;
  }

  std::optional<Cell> failure_of(const Variant& variant, const std::string& row = "") const {
    if (const auto own = failure_in(variant.name, row)) {
      return Cell{.status = own->status, .reason = own->reason};
    }
    // Under --baseline, the way to the new baseline leads over the study's own.
    for (const std::string& baseline : {variant.baseline, ran_with(variant.name)}) {
      if (const auto base = failure_in(baseline, row);
          base && (baseline == variant.baseline || build(baseline).status == Status::ok)) {
        return Cell{.reason = fmt::format("there is nothing to compare with, as {} is {}", baseline,
                                          name_of(base->status))};
      }
    }
    if (rounds.runs_of(measured_as(variant.name)).empty() ||
        rounds.runs_of(measured_as(variant.baseline)).empty()) {
      return Cell{.reason = "the study stopped before a whole round; continue it with --resume"};
    }
    return std::nullopt;
  }

  // Sets the slowdowns. A state counts only if every leg has it. Returns whether they are those of
  // the total costs.
  bool set_slowdowns(Cell& cell, const std::vector<Leg>& legs, MethodId method) const {
    const double precision = results.study.settings.precision;
    const auto add_state = [&](CoreState state) {
      std::vector<LogTerm> terms;
      std::size_t count = SIZE_MAX;
      for (const auto& [row, sign] : legs) {
        const auto entry = row.counted().estimates.find(state);
        if (entry == row.counted().estimates.end()) {
          return;
        }
        terms.push_back({stats::scaled(entry->second.logarithm, sign)});
        count = std::min(count, entry->second.round_indexes.size());
      }
      cell.by_core.try_emplace(state, std::move(terms), count, precision);
    };
    std::ranges::for_each(std::array{CoreState::quiet, CoreState::shared, CoreState::mixed},
                          add_state);
    const stats::CheckedRow& own = legs.front().row;
    CoreState state = own.counted().nearest_to(wanted_core);
    state = cell.by_core.contains(state) ? state : CoreState::mixed;
    cell.compare(cell.by_core.at(state).log_ratio, precision);
    cell.by_core.erase(CoreState::mixed);
    if (std::ranges::all_of(legs, [](const Leg& leg) { return leg.row.precise.is_gauged; })) {
      cell.core = state;
    }
    cell.is_plain = own.is_taken_over();
    cell.remark = remark_on(own, state, method);
    const stats::RatioEstimate& shown = own.counted().estimates.at(state).logarithm;
    cell.layouts = shown.layout_count;
    return shown.is_of_totals;
  }

  // The value is of the same state as the slowdown, if the runs were sliced. That of whole runs is
  // as it was measured, and only what is compared across files is corrected to a state.
  void set_value(Cell& cell, const std::vector<const RunRecord*>& runs, std::size_t metric,
                 bool counts_all_runs) const {
    const stats::ByState found = stats::cost_by_state(runs, workload, metric, estimator);
    const CoreState state = found.nearest_to(cell.core.value_or(wanted_core));
    const double sign = workload.metrics[metric].cost_sign();
    const CoreState sorted_into = workload.is_sliced() ? state : CoreState::mixed;
    const stats::StateEstimate& costs = found.estimates.at(sorted_into);
    const auto values = transformed(costs.round_indexes, [&](std::size_t round) {
      return runs[round]->samples.at(metric).value_in(sorted_into);
    });
    cell.samples = values;
    if (results.study.settings.runs > 0) { // each round was asked for, so it is listed
      cell.samples = transformed(runs, [&](const RunRecord* run) {
        const Sample& sample = run->samples.at(metric);
        return sample.value_in(sorted_into) > 0 ? sample.value_in(sorted_into) : sample.value;
      });
    }
    stats::Estimate estimate = stats::trimmed_mean(values);
    if (counts_all_runs) { // the mean of rates is that of their inverses
      estimate = stats::plain_mean(
          transformed(values, [&](double value) { return std::pow(value, sign); }));
      estimate = stats::scaled(estimate, std::pow(estimate.centre, sign - 1));
    }
    cell.value = estimate.centre;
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

  // The values of a row are to compare, so all are plain if one slowdown is. A baseline's is not
  // trimmed if that of one of its variants is not.
  Row row_for(const std::vector<Variant>& variants, std::size_t metric) const {
    Row row{workload.metrics[metric]};
    std::set<std::string> untrimmed;
    for (const Variant& variant : variants) {
      Cell& cell = row.cells.emplace_back(
          failure_of(variant, row.metric.name).value_or(Cell{.status = Status::ok}));
      if (!cell.has_value()) {
        continue;
      }
      const Strings pair{measured_as(variant.name), measured_as(variant.baseline)};
      if (row.metric.is_run_time() && pair[0] != pair[1] &&
          build(ran_with(variant.name)).runs_for_fixed_time) {
        cell = {Status::unsupported,
                "the program runs for a fixed time, however fast its code is, so its time shows no "
                "slowdown; name its harness with --suite or a number that it prints with --metric, "
                "or give it fixed work"};
        continue;
      }
      const auto legs = legs_between(pair[0], pair[1], metric);
      if (legs.empty()) {
        cell.compare({}, 0);
      } else if (set_slowdowns(cell, legs, shown_runs(pair[0]).front()->method)) {
        untrimmed.insert(pair.begin(), pair.end());
      }
    }
    const bool has_plain_cell = std::ranges::any_of(row.cells, &Cell::is_plain);
    for (std::size_t column = 0; column < variants.size(); ++column) {
      Cell& cell = row.cells[column];
      const std::string measured = measured_as(variants[column].name);
      if (!cell.has_value()) {
        continue;
      }
      const bool has_plain_value = has_plain_cell && !plain_rounds.runs_of(measured).empty();
      const auto runs = has_plain_value ? plain_rounds.runs_of(measured) : shown_runs(measured);
      set_value(cell, runs, metric, untrimmed.contains(measured));
      cell.is_plain = cell.log_ratio.empty() ? has_plain_value : cell.is_plain;
      cell.method = cell.is_plain ? MethodId::alternate : shown_runs(measured).front()->method;
      // A side that could not be moved has one layout, however many the other has.
      const std::size_t fewest =
          std::min(count_layouts(cell.is_plain ? runs : shown_runs(measured)),
                   count_layouts(rounds.runs_of(measured_as(variants[column].baseline))));
      cell.layouts = cell.layouts > 0 && fewest > 1 ? cell.layouts : fewest;
      if (cell.log_ratio.empty() && measured != variants[column].name) {
        cell.samples.clear();
        cell.method = MethodId::automatic;
      }
    }
    return row;
  }

  std::vector<Row> rows_for(const std::vector<Variant>& variants) const {
    return transformed(std::views::iota(std::size_t{0}, workload.metrics.size()),
                       [&](std::size_t metric) { return row_for(variants, metric); });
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
  auto rounds = stats::Rounds::by_workload(results.runs, Phase::measure);
  auto plain_rounds = stats::Rounds::by_workload(results.runs, Phase::plain);
  for (const auto& workload : study.workloads) {
    table.subtables.push_back(SectionMaker{results, workload, rounds[workload.name],
                                           plain_rounds[workload.name], wanted_core}
                                  .make(table.study.variants));
  }
  table.warnings = warnings_about(study);
  if (const Strings names = workloads_beside_other_work(table); !names.empty()) {
    table.warnings.push_back(
        fmt::format("another process was at work on the measured core during {}, so values may be "
                    "far too high; end it, or choose another core with --cpu",
                    join(names, ", ")));
  }
  table.correct_for_number_of_cells();
  table.update_geomeans();
  return table;
}

} // namespace flagcost::compare
