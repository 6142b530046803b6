#include "study/search/tuning.hpp"

#include "base/support/quantity.hpp"
#include "results/compare/tuning.hpp"
#include "study/search/candidate_search.hpp"

#include <numeric>

namespace flagcost::study {
namespace {

// Most of a tuning's time goes to builds. Measuring a batch of trials gets a share of it or
// `least_for_trials` seconds, whichever is more. Confirming the winner gets another share.
constexpr double share_for_trials = 1.0 / 60;
constexpr double least_for_trials = 2;
constexpr double share_for_confirming = 0.1;

// Leaves the plan the variant to tune and its baseline. Throws Error if it cannot be tuned.
void narrow(Plan& plan) {
  recipe::check_candidates(plan.candidates);
  Study& study = plan.study;
  if (study.workloads.size() != 1) {
    fail("tune takes one workload; choose one with -w: {}", join(names_of(study.workloads), ", "));
  }
  if (!study.workloads.front().check.checks_anything()) {
    fail("{} does not check its output, so a candidate that breaks it could win; give it a "
         "'check' or a 'verify'",
         study.workloads.front().name);
  }
  study.workloads.front().check.needs_result = true;
  const Variant variant = study.variants.back();
  if (variant.is_baseline()) {
    fail("-v: {} is a baseline, and has no cost to win back; name a variant such as retpoline",
         variant.name);
  }
  study.variants = {study.variant(variant.baseline), variant};
}

// A variant is `missing` if its baseline has failed, so that comes first.
std::optional<std::string> why_no_numbers(const Results& results) {
  const Workload& workload = results.study.workloads.front();
  for (const Variant& variant : results.study.variants) {
    if (const BuildRecord build = results.build(workload.name, variant.name);
        build.status != Status::ok) {
      return fmt::format("{} is {}: {}", variant.name, name_of(build.status), build.reason);
    }
  }
  return workload.metrics.empty() ? std::optional<std::string>("it could not be run here")
                                  : std::nullopt;
}

// The confirming study has twice the columns of the first, and at least twice its runs of each.
double least_seconds_to_confirm(const Results& first) {
  const auto seconds = transformed(first.runs, &RunRecord::wall_seconds);
  return 4 * std::reduce(seconds.begin(), seconds.end());
}

// Makes or continues the result file, and leaves the outcome of the search in it.
void search(Plan& plan, const TuningRequest& request, const RunOptions& options,
            Progress& progress) {
  const Stopwatch clock;
  const double seconds = options.settings.max_seconds;
  // A mistake in the confirming run is to show now, and not after the search.
  progress.say(
      fmt::format("building and checking {}", join(names_of(plan.study.variants), " and ")));
  RunOptions once = options;
  once.settings.runs = 1;
  const Results first = run_aside(plan, once);
  // An exemption only gives a site the baseline's code back, so it needs no such check.
  if (!request.exempts && !checks_results(first.study.workloads.front())) {
    fail("cannot search for flags: {}", unchecked_suite);
  }
  Workload& workload = plan.study.workloads.front();
  workload.provenance = first.study.workloads.front().provenance;
  ResultFile file = options.resume
                        ? resume_file(options.result_file, first.study, options.cpu.has_value())
                        : ResultFile::create(options.result_file, first.study);
  if (const auto reason = why_no_numbers(first)) {
    Study study = file.results().study;
    study.tuning.has_ended = true;
    study.tuning.why_not_searched = *reason;
    file.set_study(study);
    return;
  }
  Plan training = plan;
  if (!plan.study.tuning.train.empty()) {
    training.study.workloads.front().run.script = plan.study.tuning.train;
  }
  RunOptions brief = options;
  brief.settings.max_seconds = std::max(seconds * share_for_trials, least_for_trials);
  Search(training, request, brief, file, progress)
      .run(seconds * (1 - share_for_confirming) - clock.seconds() -
           least_seconds_to_confirm(first));
}

// If the winner has failed its confirmation, returns the study that confirms the next best trial.
std::optional<Study> with_runner_up(const Results& results, const Plan& plan) {
  Study study = results.study;
  Tuning& tuning = study.tuning;
  const auto outcome = compare::tuning_of(compare::make_table(results));
  TuningTrial* const winner = find_by(tuning.trials, tuning.winner.parts, &TuningTrial::parts);
  // A file of format 3 does not hold the training script that a runner-up may need.
  if (!winner || !outcome || outcome->is_confirmed || tuning.training.empty()) {
    return std::nullopt;
  }
  winner->is_refuted = true;
  const auto others = filtered(
      tuning.trials, [](const TuningTrial& one) { return one.is_gain && !one.is_refuted; });
  if (others.empty()) {
    return std::nullopt;
  }
  tuning.winner = std::ranges::min(others, {}, &TuningTrial::slowdown);
  append(tuning.refuted_columns,
         without({tuning.tuned_baseline, tuning.tuned_variant}, {study.variants.front().name}));
  add_winner_columns(study, plan);
  return study;
}

} // namespace

Results tune(Plan plan, const TuningRequest& request, const RunOptions& options,
             Progress& progress) {
  const Stopwatch clock;
  narrow(plan);
  Tuning& tuning = plan.study.tuning;
  const auto take_over_stored = [&] {
    const Study stored = read_results(options.result_file).study;
    const Tuning asked = std::exchange(tuning, stored.tuning);
    tuning.variant = asked.variant; // if these differ from the file's, it is refused
    tuning.train = asked.train;
    return stored.variants;
  };
  tuning = {plan.study.variants.back().name,
            request.train == plan.study.workloads.front().run.script ? "" : request.train};
  if (options.resume) {
    take_over_stored();
  }
  RunOptions confirming = options;
  if (!tuning.has_ended) {
    search(plan, request, options, progress);
    confirming.settings.max_seconds *= share_for_confirming;
  }
  confirming.resume = true;
  const auto confirm = [&] {
    const std::vector<Variant> stored = take_over_stored();
    Plan whole = plan;
    for (const Variant& variant : stored) {
      if (!find_by(whole.study.variants, variant.name, &Variant::name) &&
          plan.toolchains.contains(tuning.variant)) {
        add_to_plan(whole, variant);
      }
    }
    if (!tuning.winner.parts.empty()) {
      progress.say(fmt::format("confirming {} with fresh rounds", join(tuning.winner.parts, "+")));
    }
    return run_study(whole, confirming, progress);
  };
  Results results = confirm();
  while (const auto next = with_runner_up(results, plan)) {
    ResultFile::reopen(options.result_file).set_study(*next);
    confirming.settings.max_seconds += options.settings.max_seconds * share_for_confirming;
    results = confirm();
  }
  progress.say("tuning took " + format_duration(clock.seconds()));
  return results;
}

} // namespace flagcost::study
