#include "study/blame/trials.hpp"

namespace flagcost::blame {

Trials::Trials(const build::Builder& builder, Trial baseline, const MeasureSettings& settings,
               double hang_seconds, Progress& progress)
    : _builder(builder), _progress(progress), _baseline(std::move(baseline)),
      _hang_seconds(hang_seconds) {
  constexpr double least_hang_seconds = 20;
  const double whole_seconds = std::max(
      settings.long_step_seconds(), hang_seconds > 0 ? MeasureSettings().long_step_seconds() : 0);
  _progress.status(
      fmt::format("testing {} under {}", _baseline.request.workload->name, _baseline.variant.name));
  _baseline_run =
      bench_of(_baseline).run({.script = _baseline.request.workload->build.test,
                               .settings = _baseline.variant.settings,
                               .hang_seconds = hang_seconds > 0 ? hang_seconds : whole_seconds / 3,
                               .whole_seconds = whole_seconds});
  if (hang_seconds == 0) {
    _hang_seconds = std::clamp(most_slowdown * _baseline_run.longest_life_seconds,
                               least_hang_seconds, std::max(least_hang_seconds, whole_seconds));
  }
  for (const suites::Test& test : _baseline_run.tests) {
    _tests[test.key] = &test;
    ++_namesakes[test.name];
  }
}

std::string Trials::name_of(const std::string& key) const {
  if (!_tests.contains(key)) {
    return key == breakage::key_of_build
               ? ""
               : std::string(trim(_baseline.request.workload->build.test));
  }
  const suites::Test& test = *_tests.at(key);
  if (_namesakes.at(test.name) == 1) {
    return test.name;
  }
  const std::string number = key.substr(key.rfind('\n') + 1);
  return fmt::format("{}{}{}{}", test.group == "." ? "" : test.group,
                     test.group.empty() || test.group == "." ? "" : "/", test.name,
                     number == "1" ? "" : " #" + number);
}

Trial Trials::build(const Variant& variant, const Trial& like) {
  Trial trial{variant, like.request};
  trial.request.flags = variant.flags;
  const fs::path tree = _builder.tree_of(trial.request);
  if (!_made.contains(tree)) {
    _progress.status(
        fmt::format("building {} under {}", like.request.workload->name, variant.name));
    _made[tree] = _builder.build(trial.request);
    ++_builds;
  }
  trial.build = _made.at(tree);
  return trial;
}

breakage::TestBench& Trials::bench_of(const Trial& trial) {
  _made.try_emplace(trial.build.tree, trial.build);
  return _benches.try_emplace(trial.build.tree, _builder, trial.request, trial.build).first->second;
}

void Trials::close_benches() {
  std::erase_if(_benches, [&](const auto& entry) { return entry.first != _baseline.build.tree; });
}

// The limit for the whole command leaves time to end a few processes that hang.
breakage::TestPlan Trials::plan_for(const Trial& trial, const std::string& script) const {
  constexpr double most_hangs = 6;
  return {script,
          trial.variant.settings,
          _baseline_run.harness,
          _hang_seconds,
          most_slowdown * _baseline_run.outcome.wall_seconds + most_hangs * _hang_seconds,
          _baseline_run.used.hosts};
}

Verdicts Trials::judge_build(const Trial& trial) const {
  if (!trial.build.failure) {
    return {.passed = {breakage::key_of_build}};
  }
  const auto errors_of = [](const Trial& one) {
    return breakage::compiler_errors_in(one.build.messages(),
                                        breakage::source_tree_of(one.build, *one.request.workload));
  };
  const std::vector<Cause> errors = errors_of(trial);
  const Cause* const error = breakage::first_new_error(errors, errors_of(_baseline));
  return {
      .failed = {{breakage::key_of_build, error ? *error : Cause{.text = *trial.build.failure}}}};
}

// A test that fails in the baseline too may do so in another way here. That is no new fault.
void Trials::drop_faults_of_known_failures(const Trial& trial, breakage::TestRun& run) {
  for (const suites::Test& test : _baseline_run.tests) {
    if (test.verdict == suites::Verdict::failed && !test.selector.empty() &&
        !added_faults(run.faults, _baseline_run.faults).empty()) {
      for (const breakage::Fault& own :
           bench_of(trial).run(plan_for(trial, test.selector)).faults) {
        if (const auto same =
                std::ranges::find_if(run.faults, std::bind_front(&breakage::Fault::is_like, own));
            same != run.faults.end()) {
          run.faults.erase(same);
        }
      }
    }
  }
}

Verdicts Trials::run_all(const Trial& trial) {
  if (trial.build.failure) {
    _made.try_emplace(trial.build.tree, trial.build);
    return judge_build(trial);
  }
  _progress.status(
      fmt::format("testing {} under {}", trial.request.workload->name, trial.variant.name));
  breakage::TestBench& bench = bench_of(trial);
  bench.restore();
  breakage::TestRun run = bench.run(plan_for(trial, trial.request.workload->build.test));
  _used[{trial.build.tree, trial.variant.settings}].add(run.used);
  Verdicts verdicts = compare_tests(_baseline_run, run);
  if (verdicts.cause_of(breakage::key_of_command) && !succeeded(_baseline_run.outcome)) {
    drop_faults_of_known_failures(trial, run);
    verdicts = compare_tests(_baseline_run, run);
  }
  verdicts.passed.insert(breakage::key_of_build);
  return verdicts;
}

Verdicts Trials::run_alone(const Trial& trial, const std::string& key) {
  _progress.status(fmt::format("running {} under {}", name_of(key), trial.variant.name));
  return compare_test(_baseline_run, bench_of(trial).run(plan_for(trial, _tests.at(key)->selector)),
                      key);
}

Verdicts Trials::run_some(const Trial& trial, const Strings& keys) {
  if (trial.build.failure || keys == Strings{breakage::key_of_build}) {
    return judge_build(trial);
  }
  if (!std::ranges::all_of(keys,
                           [&](const std::string& key) { return _run_alone.contains(key); })) {
    return run_all(trial);
  }
  Verdicts all;
  for (const std::string& key : keys) {
    Verdicts one = run_alone(trial, key);
    append(all.failed, one.failed);
    all.passed.merge(one.passed);
  }
  return all;
}

void Trials::try_alone(const Trial& failing, const Strings& keys) {
  const Strings candidates = filtered(keys, [&](const std::string& key) {
    return _tests.contains(key) && !_tests.at(key)->selector.empty() &&
           run_alone(failing, key).cause_of(key);
  });
  bench_of(_baseline).restore();
  for (const std::string& key : candidates) {
    if (run_alone(_baseline, key).passed.contains(key)) {
      _run_alone.insert(key);
    }
  }
}

} // namespace flagcost::blame
