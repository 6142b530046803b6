#include "base/support/hash.hpp"
#include "measure/verify/checks.hpp"
#include "study/blame/blame.hpp"
#include "study/steps/steps.hpp"

namespace flagcost::study {
namespace {

using blame::Trial;
using blame::Trials;

// The reason of a cell, which must do without the rest of the report.
std::string describe_failures(const TestRecord& tests) {
  constexpr std::size_t most_named = 5;
  Strings named =
      transformed(tests.failures | std::views::take(most_named), [](const Breakage& one) {
        return fmt::format("{} fails{}: {}", one.test.empty() ? "the build" : one.test,
                           one.parts.empty() ? "" : " under " + join(one.parts, " with "),
                           one.cause.summary());
      });
  if (tests.failures.size() > most_named) {
    named.push_back(fmt::format("{} more fail", tests.failures.size() - most_named));
  }
  if (!tests.passes_as.empty()) {
    named.push_back(fmt::format("it passes as {}", tests.passes_as));
  }
  return join(named, "; ");
}

// Tests the builds of one workload that have one baseline.
class WorkloadTests {
public:
  WorkloadTests(const Plan& plan, const PreparedWorkload& prepared, const build::Builder& builder,
                ResultFile& file, Progress& progress)
      : _plan(plan), _prepared(prepared), _builder(builder), _file(file), _progress(progress) {
    // The verifier checks the files that a run uses, and here the tests are that run. Unlike a
    // measured run, they may use the system's copy of a program as a tool.
    _as_run.run.script = _as_run.build.test;
    _as_run.build.installed_in.clear();
  }

  void run(const Variant& baseline) {
    const auto variants = filtered(_plan.study.variants, [&](const Variant& variant) {
      return variant.baseline == baseline.name && !variant.is_baseline() &&
             !record_of(variant).tests.is_done;
    });
    if (variants.empty() && record_of(baseline).tests.is_done) {
      return;
    }
    BuildRecord first =
        attempt(baseline, [&](BuildRecord& record) { test_baseline(baseline, record); });
    // Even without tests, a baseline shows whether the variants break the build.
    const bool has_baseline =
        _trials && (first.status == Status::ok || first.status == Status::untested);
    for (const Variant& variant : variants) {
      attempt(variant, [&](BuildRecord& record) {
        if (has_baseline) {
          test_variant(variant, first, record);
          _trials->close_benches();
        } else {
          record.status = Status::missing;
          record.reason = fmt::format("there is nothing to compare with, as {} is {}",
                                      baseline.name, name_of(first.status));
        }
      });
    }
  }

private:
  BuildRecord record_of(const Variant& variant) const {
    return _file.results().build(_prepared.workload.name, variant.name);
  }

  // A study that measures settles the status of all builds that break nothing itself, and keeps
  // their earlier numbers when it is resumed.
  BuildRecord attempt(const Variant& variant, const std::function<void(BuildRecord&)>& test) {
    BuildRecord record{
        .workload = _prepared.workload.name, .variant = variant.name, .status = Status::ok};
    const auto unbuilt = _prepared.why_unbuilt(_plan, variant.name);
    try {
      if (!unbuilt || (unbuilt->status == Status::build_failed && !variant.is_baseline() &&
                       _trials && !_prepared.library_sets.at(variant.name).failure)) {
        test(record);
      } else {
        std::tie(record.status, record.reason) = std::tie(unbuilt->status, unbuilt->reason);
      }
    } catch (const DiskFull&) {
      throw;
    } catch (const Error& error) {
      record.status = _plan.study.only_tests ? Status::untested : Status::test_failed;
      record.reason = error.what();
      record.tests = {};
    }
    BuildRecord stored = record;
    const bool has_verdict = record.status == Status::test_failed ||
                             (record.status == Status::build_failed && record.tests.is_done);
    if (!_plan.study.only_tests && !has_verdict) {
      stored = record_of(variant);
      stored.tests = record.tests;
      stored.status = stored.status == Status::test_failed ? Status::missing : stored.status;
    }
    _file.set_build(stored);
    _file.save();
    return record;
  }

  Trial trial_of(const Variant& variant) const {
    return {variant, _prepared.request_for(_plan, variant), _prepared.builds.at(variant.name)};
  }

  static bool loads_own_code(const Trial& trial, const run::Usage& used) {
    return std::ranges::any_of(
        used.loaded, [&](const fs::path& file) { return is_within(file, trial.build.tree); });
  }

  // Audits the programs that the tests have used, or all if it is not known which.
  BuildRecord audit(const Trial& trial, const run::Usage& used) {
    const build::Build& build = _trials->bench_of(trial).build();
    verify::Evidence evidence{.workload = _as_run,
                              .variant = trial.variant,
                              .build = build,
                              .programs = build::programs_made_by(build),
                              .used = used,
                              .is_watched = true,
                              .read_files = used.opened,
                              .others = _prepared.builds_beside(_plan, build),
                              .is_of_tests = true};
    evidence.used.opened = filtered(evidence.programs, [&](const fs::path& program) {
      return std::ranges::binary_search(used.opened, program);
    });
    if (evidence.used.opened.empty()) {
      evidence.is_watched = false;
      evidence.used.opened = evidence.programs;
    }
    BuildRecord record = _verifier.examine(evidence);
    if (record.status != Status::ok || trial.variant.is_baseline()) {
      record.notes.clear();
      return record;
    }
    // The tests may read programs as data.
    std::erase_if(evidence.used.opened, [&](const fs::path& program) {
      return !std::ranges::binary_search(used.loaded, program);
    });
    record.notes = verify::notes_on_unflagged_code(evidence);
    if (const auto unflagged = verify::programs_without_flags(evidence); !unflagged.empty()) {
      record.status = Status::not_applied;
      record.reason = fmt::format("the tests use {}, which was not built with the flags; have the "
                                  "build call the compiler as $CC, "
                                  "cc or gcc, and start from a tree without build products",
                                  evidence.short_name(unflagged.front()));
      record.notes.clear();
    }
    return record;
  }

  std::vector<Diagnostic> warnings_of(const Trial& trial) const {
    return breakage::diagnostics_in(trial.build.messages(),
                                    breakage::source_tree_of(trial.build, _prepared.workload))
        .warnings;
  }

  void test_baseline(const Variant& baseline, BuildRecord& record) {
    const MeasureSettings& settings = _plan.study.settings;
    const bool has_limit = _plan.study.only_tests && !settings.timeout_follows_baseline;
    _trials.emplace(_builder, trial_of(baseline), settings,
                    has_limit ? settings.timeout_seconds : 0, _progress);
    const breakage::TestRun& run = _trials->baseline_run();
    _baseline_warnings = warnings_of(_trials->baseline());
    if (_plan.study.only_tests) {
      record = audit(_trials->baseline(), run.used);
    }
    const breakage::Verdicts verdicts = judge_alone(run);
    TestRecord& tests = record.tests = {
        .is_done = true, .harness = std::string(run.harness ? run.harness->name : "")};
    for (const auto& [key, cause] : verdicts.failed) {
      tests.failures.push_back({.test = _trials->name_of(key), .cause = cause});
    }
    list_tests(verdicts, tests);
    tests.stray.clear(); // a baseline's are taken as intended
    if (_plan.study.only_tests && !settings.watches_files) {
      record.notes.emplace_back(
          "the tests were not watched, so it is not known whether they ran this build");
    }
    const bool runs_build =
        !settings.watches_files || loads_own_code(_trials->baseline(), run.used);
    if (!_plan.study.only_tests) {
      record.status = succeeded(run.outcome) ? Status::ok : Status::test_failed;
      record.reason = succeeded(run.outcome) ? "" : describe_failures(tests);
    } else if (_as_run.build.test.empty()) {
      record.status = Status::untested;
      record.reason = "its recipe has no 'test'";
      tests.passed.clear();
    } else if (tests.passed.empty() || !runs_build) {
      record.status = Status::untested;
      record.reason = tests.failures.empty()
                          ? "the tests run no program or library that the build made"
                          : fmt::format("no test passes under {}: {}; see {}", baseline.name,
                                        describe_failures(tests),
                                        _trials->bench_of(_trials->baseline()).log_file().string());
      tests.passed.clear();
    }
  }

  void list_tests(const breakage::Verdicts& verdicts, TestRecord& tests) const {
    const breakage::TestRun& usual = _trials->baseline_run();
    for (const suites::Test& test : usual.tests) {
      append(tests.passed,
             verdicts.passed.contains(test.key) ? Strings{_trials->name_of(test.key)} : Strings());
    }
    for (const Cause& cause : verdicts.stray) {
      if (!find_by(tests.stray, cause.summary(), &Cause::summary)) {
        tests.stray.push_back(cause);
      }
    }
    tests.not_run = transformed(verdicts.unreached,
                                [&](const std::string& key) { return _trials->name_of(key); });
    if (usual.tests.empty() && verdicts.passed.contains(breakage::key_of_command)) {
      tests.passed.push_back(_trials->name_of(breakage::key_of_command));
    }
  }

  void test_variant(const Variant& variant, const BuildRecord& baseline, BuildRecord& record) {
    const Trial trial = trial_of(variant);
    const bool has_tests = baseline.status == Status::ok;
    breakage::Verdicts first = _trials->run_all(trial);
    TestRecord tests{.is_done = true, .harness = baseline.tests.harness};
    tests.new_warnings = breakage::added_diagnostics(warnings_of(trial), _baseline_warnings);
    const auto has_flags = [&](const Trial& subset) {
      return !_plan.study.only_tests ||
             audit(subset, _trials->used_by(subset)).status == Status::ok;
    };
    if (!first.failed.empty()) {
      _progress.say(fmt::format(
          "{} under {}: {} failed; looking for the cause", _prepared.workload.name, variant.name,
          trial.build.failure ? "the build" : counted(first.failed.size(), "test")));
      blame_failures(*_trials, trial, VariantParts(_plan, variant), first, has_flags, tests);
    }
    if (has_tests) {
      list_tests(first, tests);
    }
    if (_plan.study.only_tests && !trial.build.failure) {
      record = audit(trial, _trials->used_by(trial));
    }
    record.tests = tests;
    if (!tests.failures.empty()) {
      record.status = trial.build.failure ? Status::build_failed : Status::test_failed;
      record.reason = describe_failures(tests);
    } else if (record.status == Status::ok && !has_tests) {
      std::tie(record.status, record.reason) = std::tie(baseline.status, baseline.reason);
    } else if (record.status == Status::ok && !first.is_complete()) {
      record.status = _plan.study.only_tests ? Status::untested : Status::test_failed;
      record.reason =
          "the tests fail only sometimes, but too often for all of them to be seen to pass";
    }
  }

  const Plan& _plan;
  const PreparedWorkload& _prepared;
  const build::Builder& _builder;
  ResultFile& _file;
  Progress& _progress;
  Workload _as_run = _prepared.workload;
  verify::Verifier _verifier{_plan.study, _plan.implications};
  std::optional<Trials> _trials; // is set once the baseline's tests have run
  std::vector<Diagnostic> _baseline_warnings;
};

} // namespace

void test_workload(const Plan& plan, const PreparedWorkload& prepared,
                   const build::Builder& builder, ResultFile& file, Progress& progress) {
  // Tests hold several builds at once, and may use fixed ports and files. So only one flagcost at
  // a time tests a source.
  const FileLock one_at_a_time = FileLock::acquire(
      builder.settings().cache / "locks" /
          ("tests-" + sha256(prepared.workload.provenance.source_sha256).substr(0, 20)),
      FileLock::Mode::exclusive,
      [&] { progress.say("waiting for another flagcost that tests " + prepared.workload.name); });
  for (const Variant& baseline : filtered(plan.study.variants, &Variant::is_baseline)) {
    WorkloadTests(plan, prepared, builder, file, progress).run(baseline);
  }
}

} // namespace flagcost::study
