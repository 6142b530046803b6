#include "study/search/candidate_search.hpp"

#include "base/support/interrupt.hpp"
#include "base/support/quantity.hpp"
#include "base/support/shell_words.hpp"
#include "build/builder/profile.hpp"
#include "results/compare/compare.hpp"
#include "results/compare/wording.hpp"
#include "study/explain/explain.hpp"
#include "study/search/exemption_search.hpp"

#include <bit>
#include <cmath>

namespace flagcost::study {
namespace {

// Returns the workload's script as it is run for a profile. A measured run of loops is so short
// that its set-up would fill the profile, so they make more passes.
std::string training_script(const Results& first) {
  constexpr std::uint64_t more_passes = 16;
  const Workload& workload = first.study.workloads.front();
  std::string script;
  if (workload.is_sliced()) {
    // A trial run may have chosen the counts. Rounded, they mostly repeat, and builds are reused.
    const Strings counts = transformed(workload.metrics, [](const Metric& metric) {
      return fmt::format("{}={}", metric.name, std::bit_floor(metric.slicing.passes * more_passes));
    });
    script += fmt::format("export FLAGCOST_PASSES={}\n", quote_word(join(counts, ",")));
  }
  return script + workload.run.script;
}

// A cost that is not proven still counts if it may well be large.
bool shows_cost(const compare::Table& table) {
  const auto is_costly = [](const compare::Slowdown& slowdown) {
    return slowdown.ratio > 1 + compare::least_worth_tuning;
  };
  const compare::Slowdown& mean = table.geomeans.back().value();
  return is_costly(mean) ||
         (compare::differs(mean) && mean.ratio > 1 + table.study.settings.precision) ||
         std::ranges::any_of(table.rows(), [&](const auto& row) {
           const compare::Slowdown& own = row.second.cells.back().slowdown.value();
           return compare::differs(own) && is_costly(own);
         });
}

// A gain of a tenth of the cost would matter, and one of under 3% does not.
bool leaves_room_for_gain(const compare::Slowdown& change, const compare::Slowdown& cost) {
  const double that_matters = std::max(compare::least_worth_tuning, (1 - 1 / cost.ratio) / 10);
  return !change.interval || change.interval->first < 1 - that_matters;
}

} // namespace

// The winner is confirmed afterwards, so this test may be loose. The point halfway between the
// estimate and the worse end of its interval must show a gain of 1%.
bool is_gain(const compare::Slowdown& change) {
  constexpr double least_gain = 0.01;
  return std::sqrt(change.ratio * (change.interval ? change.interval->second : change.ratio)) <
         1 - least_gain;
}

void add_to_plan(Plan& plan, const Variant& variant) {
  const auto toolchain = plan.toolchains.at(plan.study.variants.back().name);
  plan.study.variants.push_back(variant);
  plan.toolchains[variant.name] = toolchain;
  const TemporaryFolder profile;
  if (const auto reason =
          toolchain->why_unsupported(build::writing_profile(variant.flags, profile.path()))) {
    plan.unsupported[variant.name] = *reason;
  }
}

void add_winner_columns(Study& study, const Plan& plan) {
  Tuning& tuning = study.tuning;
  const Strings& parts = tuning.winner.parts;
  const Candidates candidates(plan);
  Variant baseline = candidates.tuned_baseline(parts, tuning.training);
  Variant variant = candidates.tuned_variant(parts, tuning.training);
  if (const auto earlier = std::ranges::count(tuning.trials, true, &TuningTrial::is_refuted)) {
    baseline.name += fmt::format("-{}", earlier + 1);
    variant.name += fmt::format("-{}", earlier + 1);
  }
  tuning.tuned_baseline = baseline.baseline;
  if (baseline.flags != study.variants.front().flags) {
    tuning.tuned_baseline = baseline.name;
    study.variants.push_back(baseline);
  }
  tuning.cautions = candidates.cautions_of(parts);
  tuning.tuned_variant = variant.name;
  study.variants.push_back(variant);
  tuning.steps =
      steps_to_build(study.workloads.front(), variant, *plan.toolchains.at(tuning.variant));
}

Search::Search(const Plan& plan, const TuningRequest& request, RunOptions options, ResultFile& file,
               Progress& progress)
    : _plan(plan), _request(request), _options(std::move(options)), _file(file),
      _progress(progress), _candidates(plan), _tuning(file.results().study.tuning) {}

// Learns what the variant costs on the training run, and where. Returns why there is nothing to
// search for.
std::optional<std::string> Search::prepare(double seconds) {
  const Results first = run_aside(_plan, _options);
  const compare::Table table = compare::make_table(first);
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    for (const compare::Cell& cell : table.subtables.front().failed_cells(column)) {
      fail("the training run is {} under {}: {}. It must succeed, and give the metrics and the "
           "checked output as the measured run does",
           name_of(cell.status), table.columns[column].title, cell.reason);
    }
  }
  if (!shows_cost(table) &&
      (!_request.budget.time || is_within_budget(table, 1, _request.budget))) {
    return fmt::format("{} shows no cost on the training run", _tuning.variant);
  }
  _progress.say(fmt::format("{} costs {} on the training run", _tuning.variant,
                            compare::format_slowdown(table.geomeans.back().value())));
  if (_request.exempts && !_tuning.has_tried_exemptions) {
    search_exemptions(_plan, first, _options, _request.budget, seconds / 2, _tuning, _progress);
    store();
  }
  if (!checks_results(first.study.workloads.front())) {
    return std::string(unchecked_suite);
  }
  std::map<ConstructKind, double> costs;
  try {
    constexpr double share_of_time = 0.1;
    const TimeLimit limit(seconds * share_of_time);
    Progress status(Progress::Lines::pass);
    costs = explain::cost_by_kind(first,
                                  {.variant = _tuning.variant,
                                   .seconds = _options.settings.max_seconds / 3,
                                   .jobs = _options.jobs},
                                  status);
  } catch (const OutOfTime&) {
    _progress.say("there is no time to see where the cost lies, so all candidates stay in line");
  }
  _order = _candidates.in_order(costs, _tuning.not_tried);
  _tuning.training = training_script(first);
  return std::nullopt;
}

// A candidate that has lost is not tried again. One that gained less than another is, on top of
// that one.
std::vector<TuningTrial> Search::next_trials() const {
  constexpr unsigned most_at_once = 4;
  const Strings& best = _tuning.winner.parts;
  std::vector<TuningTrial> trials;
  for (const auto& candidate : _order) {
    const Strings parts = _candidates.extended(best, candidate);
    const bool has_lost = std::ranges::any_of(_tuning.trials, [&](const TuningTrial& trial) {
      return trial.candidate == candidate && !trial.is_gain;
    });
    // A part of a bundle waits to see whether the bundle wins.
    const bool is_covered = std::ranges::any_of(
        trials, [&](const TuningTrial& trial) { return without(parts, trial.parts).empty(); });
    if (parts != best && !has_lost && !is_covered &&
        trials.size() < std::min(_options.jobs, most_at_once)) {
      trials.push_back({candidate, parts, _candidates.flags_of(parts)});
    }
  }
  return trials;
}

// Builds the trials and measures them in the same rounds as the best build so far.
void Search::try_out(std::vector<TuningTrial>& trials) {
  Plan plan = _plan;
  const auto add = [&](const TuningTrial& trial) {
    Variant variant = _candidates.tuned_variant(trial.parts, _tuning.training);
    variant.name = _tuning.variant + "+" + join(trial.parts, "+");
    add_to_plan(plan, variant);
  };
  if (!_tuning.winner.parts.empty()) {
    add(_tuning.winner);
  }
  const std::size_t best = plan.study.variants.size() - 1;
  std::ranges::for_each(trials, add);
  const compare::Table table = compare::make_table(run_aside(plan, _options));
  for (std::size_t column = best + 1; TuningTrial & trial : trials) {
    // A candidate fails if it loses a row that the best build so far has.
    const auto& rows = table.subtables.front().rows;
    const auto lost = std::ranges::find_if(rows, [&](const compare::Row& row) {
      return row.cells[best].has_value() && !row.cells[column].has_value();
    });
    const compare::Cell& cell = (lost == rows.end() ? rows.front() : *lost).cells[column];
    const auto mean = lost == rows.end() ? table.geomeans[column] : std::nullopt;
    ++column;
    trial.status = cell.status;
    trial.reason = cell.reason;
    if (mean) {
      const auto change = compare::quotient(mean, table.geomeans[best], 0);
      trial.slowdown = mean->ratio;
      trial.interval = mean->interval ? std::vector{mean->interval->first, mean->interval->second}
                                      : std::vector<double>();
      trial.is_gain = change && is_gain(*change);
      trial.is_unclear =
          !trial.is_gain && (!change || leaves_room_for_gain(*change, *table.geomeans[best]));
    }
    const char* const no_gain = trial.is_unclear ? ", unclear" : ", no gain";
    _progress.say(
        fmt::format("{}: {}", join(trial.parts, "+"),
                    mean ? compare::format_slowdown(*mean) + (trial.is_gain ? ", a gain" : no_gain)
                         : fmt::format("{}: {}", name_of(trial.status), trial.reason)));
  }
}

// The end of the search is stored together with the columns that are to confirm it.
void Search::store() {
  Study study = _file.results().study;
  study.tuning = _tuning;
  if (_tuning.has_ended && !_tuning.winner.parts.empty()) {
    add_winner_columns(study, _plan);
  }
  for (std::size_t count = 1; _tuning.has_ended && count <= _tuning.exemptions.size(); ++count) {
    study.variants.push_back(
        exempted_variant(_plan.study.variants.back(), std::span(_tuning.exemptions).first(count)));
  }
  _file.set_study(study);
}

void Search::run(double seconds) {
  const Stopwatch clock;
  _tuning.why_not_searched = prepare(seconds).value_or("");
  double winners_seconds = 0; // what the trials took among which the winner was
  for (auto trials = next_trials(); !trials.empty(); trials = next_trials()) {
    // Time must be left to build the tuned baseline, which takes about as long as the batch of
    // trials that won. That is an earlier batch or this one.
    const double left = seconds - clock.seconds();
    // The first batch has no limit, since a search without any trial would have told nothing.
    const double allowed = std::min(left - winners_seconds, left / 2);
    _progress.say(fmt::format(
        "trying {}{}", join(transformed(trials, &TuningTrial::candidate), " and "),
        _tuning.trials.empty() ? "" : ", for at most " + format_duration(std::max(allowed, 0.0))));
    const Stopwatch batch;
    try {
      std::optional<TimeLimit> limit;
      if (!_tuning.trials.empty()) {
        limit.emplace(allowed);
      }
      try_out(trials);
    } catch (const OutOfTime&) {
      _tuning.ran_out_of_time = true;
      break;
    }
    append(_tuning.trials, trials);
    if (const auto gains = filtered(trials, &TuningTrial::is_gain); !gains.empty()) {
      _tuning.winner = std::ranges::min(gains, {}, &TuningTrial::slowdown);
      winners_seconds = batch.seconds();
    }
    store();
  }
  for (const auto& candidate : _order) {
    if (!find_by(_tuning.trials, candidate, &TuningTrial::candidate) &&
        !contains(_tuning.winner.parts, candidate)) {
      const bool is_ready =
          _candidates.extended(_tuning.winner.parts, candidate) != _tuning.winner.parts;
      _tuning.not_tried[candidate] =
          is_ready ? "the time ran out" : "it needs a candidate that was not kept";
    }
  }
  _tuning.has_ended = true;
  store();
}

} // namespace flagcost::study
