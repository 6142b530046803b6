#include "study/steps/suite_survey.hpp"

#include "measure/run/suite_report.hpp"

namespace flagcost::study {
namespace {

using Suite = suites::Script::Suite;

std::string qualified_name_of(const suites::Benchmark& benchmark) {
  return join(distinct({benchmark.group, benchmark.name}), "/");
}

// The first passes of a benchmark meet cold caches and new memory, so a run is to make about ten.
// It takes no longer than harnesses do by themselves.
void fit_seconds(SuitePart& part, const std::vector<suites::Benchmark>& benchmarks) {
  constexpr double passes = 10;
  constexpr double most_seconds = 0.5;
  const double slowest = std::ranges::max(transformed(benchmarks, &suites::Benchmark::value)) / 1e9;
  part.seconds = std::clamp(passes * slowest, part.seconds, most_seconds);
  part.plain_seconds = std::clamp(passes * passes * slowest, part.plain_seconds, most_seconds);
}

} // namespace

Strings SuiteSurvey::variants_left() const {
  return filtered(names_of(_runner.study().variants),
                  [&](const std::string& variant) { return !_runner.has_failed(variant); });
}

bool SuiteSurvey::is_wanted(const std::string& name) const {
  return Pattern(_runner.study().settings.rows).find(_workload.name + ": " + name, 0).has_value();
}

// The run is as short as the harness allows.
run::Attempt SuiteSurvey::run(const Workload& part, const std::string& variant) {
  Workload brief = part;
  brief.parts.front().seconds = 1e-4;
  const run::Watch watch =
      _runner.study().settings.watches_files ? run::Watch::files : run::Watch::nothing;
  run::Attempt attempt = run::PartExecutor(_executor, brief)
                             .run({{.variant = variant, .watch = watch}}, run::time_by_wall_clock)
                             .front();
  _tried[variant].all.used.add(attempt.used);
  if (attempt.is_refused) {
    _runner.give_up(variant, *attempt.failure);
  }
  return attempt;
}

std::optional<Failure> SuiteSurvey::failure_of(const Metric& row, const std::string& variant,
                                               const run::Attempt& attempt) {
  auto failure = attempt.failure ? attempt.failure : run::failure_of_row(row, attempt.reading);
  Tried& tried = _tried[variant];
  tried.has_values = tried.has_values || !failure;
  tried.all.failure = tried.all.failure ? tried.all.failure : failure;
  return failure;
}

// A program that cannot list its benchmarks would fail in each of them, so that is tried for every
// build. The baseline's list counts.
Strings SuiteSurvey::list_selectors(const suites::Script& script, const Suite& suite) {
  if (!suite.harness->listing) {
    return suite.harness->selectors_in("");
  }
  Workload listing = _workload.with_only(
      {.script = script.with_command(suite, suite.harness->listing(suite.call))});
  listing.check = {.whole_stdout = false};
  Strings selectors;
  for (const std::string& variant : variants_left()) {
    const run::Attempt attempt =
        _runner.has_failed(variant) ? run::Attempt() : run(listing, variant);
    if (attempt.failure) {
      _runner.give_up(variant, *attempt.failure);
    } else if (variant == _baseline) {
      selectors = suite.harness->selectors_in(attempt.reading.report);
    }
  }
  return selectors;
}

// Makes a part of these selectors' benchmarks. If a run of several selectors fails, it makes parts
// of their halves instead, so that a crash costs few rows. Returns false if the suite has no more.
bool SuiteSurvey::try_selectors(const suites::Script& script, const Suite& suite,
                                const Strings& selectors) {
  const auto part_for = [&](const Strings& chosen) {
    return SuitePart{suite.harness->id,
                     script.with_command(suite, suite.harness->running(suite.call, chosen))};
  };
  const auto try_halves = [&](const Strings& all) {
    const auto middle = all.begin() + std::ssize(all) / 2;
    return try_selectors(script, suite, {all.begin(), middle}) &&
           try_selectors(script, suite, {middle, all.end()});
  };
  _progress.status(fmt::format("trying {}: {}", _workload.name, selectors.front()));
  const run::Attempt first = run(_workload.with_only(part_for(selectors)), _baseline);
  if (_runner.has_failed(_baseline) || (!first.failure && !first.reading.benchmarks)) {
    return false;
  }
  if (first.failure && selectors.size() > 1) {
    return try_halves(selectors);
  }
  auto benchmarks = first.reading.benchmarks.value_or(std::vector<suites::Benchmark>());
  std::erase_if(benchmarks, [&](const suites::Benchmark& one) {
    return !one.selector.empty() && !contains(selectors, one.selector);
  });
  if (first.failure && benchmarks.empty()) {
    suites::Benchmark& lost = benchmarks.emplace_back();
    lost.name = selectors.front();
    lost.key = suites::key_of(lost);
    lost.is_unnamed = !suite.harness->selectors_are_names;
  }
  // A test case that fails may well be a mere test.
  _has_benchmarks |= std::ranges::any_of(benchmarks, [&](const suites::Benchmark& one) {
    return !one.is_unnamed || suite.harness->selectors_per_run == 1;
  });
  for (const suites::Benchmark& one : benchmarks) {
    _groups[one.name].insert(one.group);
  }
  _left_out += std::erase_if(benchmarks, [&](const suites::Benchmark& one) {
    return !one.is_unnamed && !is_wanted(one.name) && !is_wanted(qualified_name_of(one));
  });
  if (benchmarks.empty()) {
    return true;
  }
  const Strings needed = selectors.size() > 1
                             ? distinct(transformed(benchmarks, &suites::Benchmark::selector))
                             : selectors;
  SuitePart part = part_for(needed);
  fit_seconds(part, benchmarks);
  std::map<std::string, run::Attempt> attempts{{_baseline, first}};
  const bool has_names = !std::ranges::all_of(benchmarks, &suites::Benchmark::is_unnamed);
  for (const std::string& variant : has_names ? without(variants_left(), {_baseline}) : Strings()) {
    attempts[variant] = run(_workload.with_only(part), variant);
    if (attempts[variant].failure && needed.size() > 1) {
      return try_halves(needed);
    }
  }
  for (const suites::Benchmark& benchmark : benchmarks) {
    Found& found = _found.emplace_back();
    found.row = {.name = benchmark.name,
                 .unit = benchmark.unit,
                 .pattern = benchmark.key,
                 .part = static_cast<unsigned>(_parts.size()),
                 .is_unnamed = benchmark.is_unnamed};
    found.qualified_name = qualified_name_of(benchmark);
    for (const auto& [variant, attempt] : attempts) {
      if (const auto failure = failure_of(found.row, variant, attempt)) {
        found.failures[variant] = *failure;
      }
    }
  }
  _parts.push_back(part);
  return true;
}

// Benchmarks keep their names, unless several have the same, even if --rows leaves those out.
Workload SuiteSurvey::with_rows() {
  Workload suite = _workload;
  suite.parts = _parts;
  suite.metrics.clear();
  suite.check.whole_stdout = false;
  std::map<std::string, unsigned> namesakes;
  for (const Found& found : _found) {
    ++namesakes[found.row.name];
  }
  std::set<std::string> taken;
  for (const Found& found : _found) {
    Metric& row = suite.metrics.emplace_back(found.row);
    const bool is_shared = namesakes[row.name] > 1 || _groups[row.name].size() > 1;
    const std::string name = is_shared ? found.qualified_name : row.name;
    row.name = name;
    for (unsigned number = 2; !taken.insert(row.name).second; ++number) {
      row.name = fmt::format("{} #{}", name, number);
    }
    for (const auto& [variant, failure] : found.failures) {
      _records.add_row_failure(variant, row.name, failure);
    }
  }
  return suite;
}

Workload SuiteSurvey::find_benchmarks(const std::string& baseline, const fs::path& tree) {
  _baseline = baseline;
  const suites::Script script(_workload, tree);
  for (const Suite& suite : script.suites()) {
    Strings selectors = _runner.has_failed(baseline) ? Strings() : list_selectors(script, suite);
    if (suite.harness->selectors_are_names) {
      _left_out += std::erase_if(selectors, [&](const auto& name) { return !is_wanted(name); });
    }
    for (auto next = selectors.begin(); next != selectors.end();) {
      const auto count =
          std::min<std::ptrdiff_t>(selectors.end() - next, suite.harness->selectors_per_run);
      if (!try_selectors(script, suite, {next, next + count})) {
        break;
      }
      next += count;
    }
  }
  if (!_has_benchmarks && _left_out == 0 &&
      (_workload.suite == HarnessId::automatic || _runner.has_failed(baseline))) {
    return _workload;
  }
  Workload found = _found.empty() && _left_out == 0 ? _workload : with_rows();
  if (const auto reason = script.objection() ? script.objection() : objection_to(found)) {
    _runner.give_up(baseline, {Status::run_failed, *reason});
  } else if (_left_out > 0) {
    _records.add_note(baseline, fmt::format("a filter left {} of the suite out",
                                            counted(_left_out, "benchmark")));
  }
  return found;
}

std::optional<std::string> SuiteSurvey::objection_to(const Workload& found) const {
  if (!found.is_suite()) {
    return _left_out > 0 ? "--rows matches none of its benchmarks"
                         : fmt::format("it reports no benchmark as {} does; check its filter, and "
                                       "that the last command passes its arguments on",
                                       name_of(_workload.suite));
  }
  return std::nullopt;
}

void SuiteSurvey::repeat_benchmarks() {
  for (const Workload& part : _workload.split_into_parts()) {
    _progress.status(fmt::format("trying {}: {}", _workload.name, part.metrics.front().name));
    for (const std::string& variant : variants_left()) {
      const run::Attempt attempt = run(part, variant);
      for (const Metric& row : part.metrics) {
        failure_of(row, variant, attempt);
      }
    }
  }
}

void SuiteSurvey::conclude(Admission& admission) {
  for (auto& [variant, tried] : _tried) {
    tried.all.failure = tried.has_values ? std::nullopt : tried.all.failure;
    admission.take_first_run(variant, tried.all);
  }
}

} // namespace flagcost::study
