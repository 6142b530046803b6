#include "base/recipe/recipe.hpp"
#include "base/support/environment.hpp"
#include "base/support/hash.hpp"
#include "base/support/parallel.hpp"
#include "base/support/quantity.hpp"
#include "measure/methods/fixed_time.hpp"
#include "measure/methods/loops.hpp"
#include "measure/run/emulation.hpp"
#include "measure/run/process_executor.hpp"
#include "study/explain/time_not_rebuilt.hpp"
#include "study/steps/admission.hpp"
#include "study/steps/find_layouts.hpp"
#include "study/steps/suite_parts.hpp"
#include "study/steps/suite_survey.hpp"

namespace flagcost::study {
namespace {

// Takes one workload from its builds to its last round.
class Measurement {
public:
  Measurement(const Plan& plan, const PreparedWorkload& prepared, run::ProcessExecutor& executor,
              Running running, ResultFile& file, Progress& progress)
      : _running(running), _progress(progress), _plan(plan), _prepared(prepared),
        _workload(
            *find_by(file.results().study.workloads, prepared.workload.name, &Workload::name)),
        _executor(executor), _file(file) {}

  void run(measure::TimeAccount time, const build::BuilderSettings& building) {
    measure_builds(time);
    _failed_runs.locate_all(_workload, _executor, building, _progress);
  }

private:
  void measure_builds(measure::TimeAccount time) {
    const Stopwatch checking;
    const measure::MethodsByVariant admitted = admit_variants();
    if (!_workload.is_run() || _running != Running::native) {
      return;
    }
    find_fixed_times(admitted);
    const Stopwatch linking;
    prepare_layouts(transformed(std::views::keys(admitted), std::identity()));
    const double first_links = linking.seconds();
    time.seconds_allotted -= checking.seconds();
    const auto outcome =
        _workload.is_suite() ? measure_parts(admitted, time) : measure_whole(admitted, time);
    for (const auto& entry : outcome.core_was_taken ? admitted : measure::MethodsByVariant()) {
      _records.change(entry.first, [](BuildRecord& record) { record.core_was_taken = true; });
    }
    if (const double seconds = first_links + outcome.seconds_linking; seconds > 0.1) {
      _progress.say(fmt::format("the layouts of {} took {} to link", _workload.name,
                                format_duration(seconds)));
    }
    for (const auto& variant : _plan.study.variants) {
      if (variant.is_baseline() && !variant.is_prebuilt() && !_runner.has_failed(variant.name) &&
          !_workload.is_suite()) {
        store_time_not_rebuilt(variant);
      }
    }
  }

  measure::MeasuringOutcome measure_whole(const measure::MethodsByVariant& admitted,
                                          measure::TimeAccount time) {
    const Stopwatch choosing;
    const measure::MethodsByVariant methods = measure::choose_methods(_runner, admitted, _progress);
    for (const auto& entry : methods) {
      _records.change(entry.first, [&](BuildRecord& record) { record.method = entry.second; });
    }
    time.seconds_used = choosing.seconds();
    return measure::measure_variants({{&_runner, methods}}, time, _progress);
  }

  measure::MeasuringOutcome measure_parts(const measure::MethodsByVariant& admitted,
                                          measure::TimeAccount time) {
    const Stopwatch choosing;
    SuiteParts parts(_runner, _listener, _executor, _records);
    const auto subjects =
        parts.prepare(filtered(names_of(_plan.study.variants),
                               [&](const auto& name) { return admitted.contains(name); }),
                      _progress);
    time.seconds_used = choosing.seconds();
    time.seconds_for_suite = time.seconds_per_small_effect > 0 ? parts.usual_seconds() : 0;
    return measure::measure_variants(subjects, time, _progress);
  }

  measure::MethodsByVariant admit_variants() {
    if (_running != Running::native) {
      drop_rows();
    }
    _admission.refuse_unbuilt();
    if (const Variant* first = first_left(); first && _running != Running::impossible) {
      if (const auto reason = _executor.make_input(first->name)) {
        give_up_all({Status::build_failed, *reason});
      }
    }
    const std::string input_sha256 = source::hash_tree(_executor.input_folder());
    survey_suite();
    find_loops();
    measure::MethodsByVariant admitted;
    for (const auto& variant : _plan.study.variants) {
      _progress.status(
          fmt::format("trying and auditing {} under {}", _workload.name, variant.name));
      if (!_runner.has_failed(variant.name) && _admission.admit(variant)) {
        admitted[variant.name] = _records.of(variant.name).method;
        announce_long_runs(variant.name, admitted.size());
      }
    }
    if (source::hash_tree(_executor.input_folder()) != input_sha256) {
      give_up_all({Status::run_failed,
                   "the runs change $INPUT, so no two would do the same work; copy it in 'setup'"});
    }
    std::erase_if(admitted, [&](const auto& entry) { return _runner.has_failed(entry.first); });
    return admitted;
  }

  // Each variant runs about eight times before it has an interval.
  void announce_long_runs(const std::string& variant, std::size_t admitted) {
    constexpr double long_seconds = 3;
    constexpr double fewest_runs = 8;
    if (const double seconds = _runner.usual_wall_seconds(variant);
        admitted == 1 && seconds > long_seconds) {
      _progress.say(fmt::format(
          "a run takes {}, so expect {} or more for {}", format_duration(seconds),
          format_duration(fewest_runs * seconds * static_cast<double>(_plan.study.variants.size())),
          _workload.name));
    }
  }

  void find_fixed_times(const measure::MethodsByVariant& admitted) {
    Strings baselines;
    for (const std::string& variant : std::views::keys(admitted)) {
      append_new(baselines, without({_runner.baseline_of(variant)}, {variant}));
    }
    for (const std::string& baseline : baselines) {
      if (!_workload.is_suite() && measure::runs_for_fixed_time(_runner, baseline)) {
        _records.change(baseline, [](BuildRecord& record) { record.runs_for_fixed_time = true; });
      }
    }
  }

  // Variants may share a build, whose layouts are then found once.
  void prepare_layouts(const Strings& variants) {
    const auto tree_of = [&](const std::string& variant) {
      return _prepared.builds.at(variant).tree.string();
    };
    const Strings movable = filtered(variants, [&](const std::string& variant) {
      return _runner.study().settings.layouts != 1 && !_plan.study.variant(variant).is_prebuilt();
    });
    const Strings trees = distinct(transformed(movable, tree_of));
    std::vector<Strings> notes(trees.size());
    _progress.status("linking layouts of " + _workload.name);
    parallel_for(trees.size(), std::thread::hardware_concurrency(), [&](std::size_t index) {
      const std::string& variant = *find_by(movable, trees[index], tree_of);
      notes[index] = find_layouts(_admission.evidence_of(variant), _executor.layouts_of(variant));
    });
    for (const std::string& variant : movable) {
      for (const auto& note : notes[static_cast<std::size_t>(
               std::ranges::find(trees, tree_of(variant)) - trees.begin())]) {
        _records.add_note(variant, note);
      }
    }
  }

  // It takes one more run, unless no flags are compared or the run is too short to sample.
  void store_time_not_rebuilt(const Variant& baseline) {
    constexpr double least_seconds = 0.02;
    const auto has_other_flags = [&](const Variant& variant) {
      return variant.baseline == baseline.name && variant.flags != baseline.flags &&
             !_runner.has_failed(variant.name);
    };
    if (std::ranges::none_of(_plan.study.variants, has_other_flags) ||
        _runner.seconds_for({{baseline.name}}) < least_seconds) {
      return;
    }
    _records.change(baseline.name, [&](BuildRecord& record) {
      try {
        record.time_not_rebuilt = explain::time_not_rebuilt(_executor, _workload, record,
                                                            _prepared.builds.at(baseline.name));
      } catch (const Error& error) {
        append_new(record.notes, {fmt::format("it is not known how much of the time lies in code "
                                              "that was not rebuilt: {}",
                                              error.what())});
      }
    });
  }

  void store_workload(const Workload& workload) {
    Study study = _file.results().study;
    *find_by(study.workloads, workload.name, &Workload::name) = workload;
    _file.set_study(study);
  }

  // Without metrics, loops of flagcost.h run as they do outside flagcost.
  void drop_rows() {
    _workload.metrics.clear();
    Workload stored = _workload;
    if (_running == Running::impossible) {
      stored.check = {};
      _workload.run = {};
    }
    store_workload(stored);
  }

  void store_run(const RunRecord& run, bool left_processes) {
    if (_running != Running::native) {
      return;
    }
    _file.add_run(run);
    if (left_processes) {
      _records.add_note(run.variant,
                        "the run left processes behind, which were ended; work that they had "
                        "not finished is not in the time");
    }
  }

  void give_up_all(const Failure& failure) {
    for (const auto& variant : _plan.study.variants) {
      _runner.give_up(variant.name, failure);
    }
  }

  const Variant* first_left() const {
    const auto first = std::ranges::find_if(_plan.study.variants, [&](const Variant& variant) {
      return !_runner.has_failed(variant.name);
    });
    return first == _plan.study.variants.end() ? nullptr : &*first;
  }

  // Once a workload has runs, its rows stay as they are.
  void survey_suite() {
    const Variant* first = first_left();
    if (!first || !_workload.is_run() || _running != Running::native ||
        _workload.suite == HarnessId::none || (!_workload.is_suite() && !_runner.runs().empty())) {
      return;
    }
    SuiteSurvey survey(_workload, _executor, _runner, _records, _progress);
    if (_workload.is_suite()) {
      survey.repeat_benchmarks();
    } else if (const Workload found =
                   survey.find_benchmarks(first->name, _prepared.builds.at(first->name).tree);
               found.is_suite()) {
      store_workload(_workload = found);
      _progress.say(fmt::format("{} is a suite of {} ({})", found.name,
                                counted(found.metrics.size(), "benchmark"),
                                name_of(found.parts.front().harness)));
    } else {
      if (found.metrics.empty()) {
        store_workload(found);
      }
      return;
    }
    survey.conclude(_admission);
  }

  // Loops of flagcost.h take the place of the run's time, but not of metrics that a recipe names.
  // Once a workload has runs, its rows stay as they are.
  void find_loops() {
    const Variant* first = first_left();
    if (!first || !_workload.is_run() || _running != Running::native || !_runner.runs().empty() ||
        _workload.is_suite()) {
      return;
    }
    const bool has_only_time = names_of(_workload.metrics) == Strings{recipe::time_metric().name} &&
                               _workload.metrics.front().pattern.empty();
    const fs::path& tree = _prepared.builds.at(first->name).tree;
    if (!_workload.is_sliced() &&
        !(has_only_time && std::ranges::any_of(build::programs_in(tree), measure::has_loops))) {
      return;
    }
    if (_admission.watch_first_run(first->name)) {
      const auto found =
          measure::count_loops(_workload, _executor, first->name, _runner.study().settings.method);
      if (const auto* counted = std::get_if<Workload>(&found)) {
        store_workload(_workload = *counted);
        return;
      }
      _runner.give_up(first->name, std::get<Failure>(found));
    }
    find_loops(); // another compiler may have a baseline of its own
  }

  Running _running;
  Progress& _progress;
  const Plan& _plan;
  const PreparedWorkload& _prepared;
  Workload _workload; // as it is stored, which includes the loops that were found in it
  run::ProcessExecutor& _executor;
  ResultFile& _file;
  BuildRecords _records{_file, _workload.name, _progress};
  measure::Listener _listener{std::bind_front(&Measurement::store_run, this),
                              std::bind_front(&BuildRecords::add_failure, &_records),
                              std::bind_front(&BuildRecords::add_note, &_records)};
  measure::Runner _runner{_file.results().study, _workload, _file.results().runs, _executor,
                          _listener};
  FailedRuns _failed_runs{_plan, _prepared, _records};
  Admission _admission{_plan, _prepared, _running, _runner, _records, _failed_runs};
};

// Replaces the trees that need an emulator by copies below `folder`, unless the run starts one
// itself.
Running prepare_emulation(const Plan& plan, run::BuildTrees& trees, const Workload& workload,
                          const fs::path& folder) {
  Running running = Running::native;
  const bool names_emulator = contains(workload.run.script + workload.run.server.start, "qemu-");
  for (auto& [variant, tree] : trees) {
    const build::Toolchain* toolchain = plan.toolchain_of(plan.study.variant(variant));
    const bool is_cross = toolchain && toolchain->identity().dialect.architecture == "aarch64";
    if (!run::needs_emulator(build::programs_in(tree), names_emulator || is_cross)) {
      continue;
    }
    if (!names_emulator && find_programs(std::string(run::emulator)).empty()) {
      return Running::impossible;
    }
    running = Running::emulated;
    const fs::path copy = folder / sha256(tree.native());
    if (!names_emulator && !fs::exists(copy)) {
      run::copy_for_emulator(tree, copy);
    }
    tree = names_emulator ? tree : copy;
  }
  return running;
}

} // namespace

void measure_workload(const Plan& plan, const PreparedWorkload& prepared,
                      const std::vector<int>& cpus, const build::BuilderSettings& building,
                      measure::TimeAccount time, ResultFile& file, Progress& progress) {
  const fs::path& cache = building.cache;
  run::BuildTrees trees;
  for (const auto& [variant, build] : prepared.builds) {
    if (!build.failure) {
      trees[variant] = build.tree;
    }
  }
  const TemporaryFolder copies(cache / "tmp");
  const Running running = prepare_emulation(plan, trees, prepared.workload, copies.path());
  run::ProcessExecutor executor(plan.study, prepared.workload, trees, cpus, cache, progress);
  Measurement(plan, prepared, executor, running, file, progress).run(time, building);
}

} // namespace flagcost::study
