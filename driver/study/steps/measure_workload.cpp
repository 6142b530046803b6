#include "explain/time_not_rebuilt.hpp"
#include "measure/loops.hpp"
#include "measure/schedule.hpp"
#include "recipe/recipe.hpp"
#include "run/emulation.hpp"
#include "run/process_executor.hpp"
#include "study/steps/find_layouts.hpp"
#include "study/steps/observer.hpp"
#include "support/environment.hpp"
#include "support/hash.hpp"
#include "support/parallel.hpp"
#include "support/quantity.hpp"
#include "verify/plug_ins.hpp"

namespace flagcost::study {
namespace {

// Builds for another architecture are not timed.
enum class Running : std::uint8_t { native, emulated, impossible };

Strings library_sources(const BuildRecord& record) {
  return transformed(record.rebuilt_libraries, [](const RebuiltLibrary& library) {
    return library.recipe.workload.provenance.source_sha256;
  });
}

class Measurement {
public:
  Measurement(const Plan& plan, const PreparedWorkload& prepared, run::ProcessExecutor& executor,
              Running running, ResultFile& file, Progress& progress)
      : _running(running), _progress(progress), _plan(plan), _prepared(prepared),
        _workload(
            *find_by(file.results().study.workloads, prepared.workload.name, &Workload::name)),
        _executor(executor), _file(file), _verifier(file.results().study, plan.implications),
        _runner(file.results().study, _workload, file.results().runs, executor,
                {std::bind_front(&Measurement::store_run, this),
                 std::bind_front(&Measurement::store_failure, this),
                 std::bind_front(&Measurement::store_note, this)}) {}

  void run(measure::TimeAccount time) {
    const Stopwatch checking;
    if (_running != Running::native) {
      drop_rows();
    }
    // In reverse, so that a variant's own failure is stored before its baseline's takes it out.
    for (const auto& variant : std::views::reverse(_plan.study.variants)) {
      if (const auto failure = failure_before_running(variant.name)) {
        _runner.give_up(variant.name, *failure);
      }
    }
    make_input();
    const std::string input_sha256 = source::hash_tree(_executor.input_folder());
    find_loops();
    measure::MethodsByVariant admitted;
    for (const auto& variant : _plan.study.variants) {
      if (!_runner.has_failed(variant.name) && admit(variant)) {
        admitted[variant.name] = stored(variant.name).method;
      }
    }
    if (source::hash_tree(_executor.input_folder()) != input_sha256) {
      give_up_all({Status::run_failed,
                   "the runs change $INPUT, so no two would do the same work; copy it in 'setup'"});
    }
    std::erase_if(admitted, [&](const auto& entry) { return _runner.has_failed(entry.first); });
    if (!_workload.is_run() || _running != Running::native) {
      return;
    }

    const Stopwatch linking;
    prepare_layouts(transformed(std::views::keys(admitted), std::identity()));
    const double first_links = linking.seconds();
    time.seconds_allotted -= checking.seconds();
    const Stopwatch choosing;
    const measure::MethodsByVariant methods = measure::choose_methods(_runner, admitted, _progress);
    for (const auto& [variant, method] : methods) {
      BuildRecord record = stored(variant);
      record.method = method;
      _file.set_build(record);
    }
    time.seconds_used = choosing.seconds();
    const auto outcome = measure::measure_variants(_runner, methods, time, _progress);
    for (const auto& [variant, method] :
         outcome.core_was_taken ? methods : measure::MethodsByVariant()) {
      BuildRecord record = stored(variant);
      record.core_was_taken = true;
      _file.set_build(record);
    }
    if (const double seconds = first_links + outcome.seconds_linking; seconds > 0.1) {
      _progress.say(fmt::format("the layouts of {} took {} to link", _workload.name,
                                format_duration(seconds)));
    }
    for (const auto& variant : _plan.study.variants) {
      if (variant.is_baseline() && !variant.is_prebuilt() && !_runner.has_failed(variant.name)) {
        store_time_not_rebuilt(variant);
      }
    }
  }

private:
  BuildRecord stored(const std::string& variant) const {
    return _file.results().build(_workload.name, variant);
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
      notes[index] = find_layouts(_evidence.at(variant), _executor.layouts_of(variant));
    });
    for (const std::string& variant : movable) {
      for (const auto& note : notes[static_cast<std::size_t>(
               std::ranges::find(trees, tree_of(variant)) - trees.begin())]) {
        store_note(variant, note);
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
    if (std::ranges::any_of(_plan.study.variants, has_other_flags) &&
        _runner.seconds_for({{baseline.name}}) >= least_seconds) {
      BuildRecord record = stored(baseline.name);
      try {
        record.time_not_rebuilt = explain::time_not_rebuilt(_executor, _workload, baseline.name,
                                                            _prepared.builds.at(baseline.name));
      } catch (const Error& error) {
        append_new(record.notes,
                   {fmt::format("it is not known how much of the time lies in code that was not "
                                "rebuilt: {}",
                                error.what())});
      }
      _file.set_build(record);
    }
  }

  void drop_rows() {
    Study study = _file.results().study;
    Workload& stored = *find_by(study.workloads, _workload.name, &Workload::name);
    stored.metrics.clear();
    _workload.metrics.clear(); // so loops of flagcost.h run as they do outside flagcost
    if (_running == Running::impossible) {
      stored.check = {};
      _workload.run = {};
    }
    _file.set_study(study);
  }

  void store_note(const std::string& variant, const std::string& note) {
    if (BuildRecord record = stored(variant); !contains(record.notes, note)) {
      record.notes.push_back(note);
      _file.set_build(record);
    }
  }

  void store_run(const RunRecord& run, bool left_processes) {
    if (_running != Running::native) {
      return;
    }
    _file.add_run(run);
    if (left_processes) {
      store_note(run.variant, "the run left processes behind, which were ended; work that they had "
                              "not finished is not in the time");
    }
  }

  // Returns the variants that had their numbers before the study was resumed.
  Strings measured_variants() const {
    const stats::Rounds rounds = _runner.rounds(Phase::measure);
    return filtered(names_of(_plan.study.variants), [&](const std::string& variant) {
      const BuildRecord record = stored(variant);
      return record.status == Status::ok && (record.identical || !rounds.runs_of(variant).empty());
    });
  }

  // A reason that was stored before the study was resumed has its cause already.
  std::string with_cause(const Variant& variant, const std::string& reason) const {
    auto cause = _observer.describe_refused_plug_in(variant);
    cause = cause ? cause : verify::describe_refusal_in(variant, reason);
    return cause && !contains(reason, "-z nodlopen") ? reason + "; " + *cause : reason;
  }

  // Earlier numbers outlast a failure, whose cause may pass. They do not outlast a sign that they
  // are of the wrong program.
  void store_failure(const std::string& variant, const Failure& failure) {
    BuildRecord record = stored(variant);
    if (contains(_measured_before, variant) && failure.status != Status::wrong_output &&
        failure.status != Status::not_applied) {
      record.failed_on_resume = true;
      if (failure.status != Status::missing) { // otherwise its baseline has the note
        const std::string note =
            fmt::format("a --resume ended in {}, which took no numbers away: {}",
                        name_of(failure.status), failure.reason);
        append_new(record.notes, {note});
        _progress.warn(fmt::format("{} under {}: {}", _workload.name, variant, note));
      }
    } else {
      record.status = failure.status;
      record.reason = with_cause(_plan.study.variant(variant), failure.reason);
    }
    _file.set_build(record);
  }

  // Keeps the method and the notes that earlier runs of this build have stored.
  void store_verified(BuildRecord record) {
    BuildRecord earlier = stored(record.variant);
    if (library_sources(earlier) != library_sources(record)) {
      earlier.notes.clear(); // they tell of another stack
    }
    record.method = earlier.method;
    record.core_was_taken = earlier.core_was_taken;
    if (_running != Running::native && _prepared.workload.is_run()) {
      record.notes.emplace_back(
          _running == Running::emulated
              ? "built for AArch64, so it ran under an emulator, which shows its output but no time"
              : "built for AArch64, so it was not run; install qemu-user to have its output "
                "checked");
    }
    const Strings own_notes = std::exchange(record.notes, earlier.notes);
    append_new(record.notes, own_notes);
    if (record.status == Status::ok && !earlier.programs_sha256.empty() &&
        earlier.programs_sha256 != record.programs_sha256) {
      append_new(record.notes,
                 {"the program that was rebuilt on resuming differs from the earlier one"});
    }
    _file.set_build(record);
  }

  void give_up_all(const Failure& failure) {
    for (const auto& variant : _plan.study.variants) {
      _runner.give_up(variant.name, failure);
    }
  }

  std::optional<Failure> failure_before_running(const std::string& variant) const {
    if (_plan.unsupported.contains(variant)) {
      return Failure{Status::unsupported, _plan.unsupported.at(variant)};
    }
    if (_prepared.why_no_source) {
      return Failure{Status::no_source, *_prepared.why_no_source};
    }
    // A build that has crashed or computed a wrong result gets no second chance on --resume.
    if (const BuildRecord earlier = stored(variant);
        earlier.status == Status::wrong_output || earlier.status == Status::run_failed) {
      return Failure{earlier.status, earlier.reason};
    }
    if (const auto& failure = _prepared.stacks.at(variant).failure) {
      return failure;
    }
    const build::Build& build = _prepared.builds.at(variant);
    if (build.failure) {
      return Failure{Status::build_failed, *build.failure};
    }
    if (build.is_replaced()) {
      return Failure{Status::missing, "another flagcost has replaced its build, as a file that "
                                      "it read has changed; add --resume"};
    }
    return std::nullopt;
  }

  const Variant* first_left() const {
    const auto first = std::ranges::find_if(_plan.study.variants, [&](const Variant& variant) {
      return !_runner.has_failed(variant.name);
    });
    return first == _plan.study.variants.end() ? nullptr : &*first;
  }

  void make_input() {
    if (const Variant* first = first_left(); first && _running != Running::impossible) {
      if (const auto reason = _executor.make_input(first->name)) {
        give_up_all({Status::build_failed, *reason});
      }
    }
  }

  // Loops of flagcost.h take the place of the run's time, but not of metrics that a recipe names.
  // Once a workload has runs, its rows stay as they are.
  void find_loops() {
    const Variant* first = first_left();
    if (!first || !_workload.is_run() || _running != Running::native || !_runner.runs().empty()) {
      return;
    }
    const bool has_only_time = names_of(_workload.metrics) == Strings{recipe::time_metric().name} &&
                               _workload.metrics.front().pattern.empty();
    const fs::path& tree = _prepared.builds.at(first->name).tree;
    if (!_workload.is_sliced() &&
        !(has_only_time && std::ranges::any_of(build::programs_in(tree), measure::has_loops))) {
      return;
    }
    if (!_observer.watch_first_run(first->name) || !survey_loops(first->name)) {
      find_loops(); // another compiler may have a baseline of its own
    }
  }

  bool survey_loops(const std::string& variant) {
    const auto found =
        measure::survey_loops(_workload, _executor, variant, _runner.study().settings.method);
    if (const auto* failure = std::get_if<Failure>(&found)) {
      _runner.give_up(variant, *failure);
      return false;
    }
    _workload = std::get<Workload>(found);
    Study study = _file.results().study;
    *find_by(study.workloads, _workload.name, &Workload::name) = _workload;
    _file.set_study(study);
    return true;
  }

  // Returns whether the variant is to be measured: it runs, computes the right output, has its
  // flags and differs from its baseline.
  bool admit(const Variant& variant) {
    // A baseline gets one more warm-up run, to learn whether its output is repeatable.
    if (variant.is_baseline() && _workload.is_run() &&
        !(_observer.watch_first_run(variant.name) && _runner.warm_up(variant.name))) {
      return false;
    }
    const auto evidence = _observer.gather_evidence(variant);
    if (!evidence) {
      return false;
    }
    if (_observer.describe_refused_plug_in(variant)) {
      _runner.give_up(variant.name, {Status::run_failed, "the run went on without a plug-in, so "
                                                         "it may have done other work"});
      return false;
    }
    if (const auto program = run::emulated_program(evidence->used);
        program && _running == Running::native) {
      _runner.give_up(variant.name,
                      {Status::unsupported,
                       fmt::format("{} is for another processor, so the time would be that of an "
                                   "emulator; build it for x86-64",
                                   evidence->short_name(*program))});
      return false;
    }
    const BuildRecord record = _verifier.examine(*evidence);
    if (record.status != Status::ok) {
      store_verified(record);
      _runner.give_up(variant.name, {record.status, record.reason});
      return false;
    }
    _evidence.try_emplace(variant.name, *evidence);
    if (contains(_measured_before, variant.name) &&
        library_sources(record) != library_sources(stored(variant.name))) {
      _runner.give_up(variant.name,
                      {Status::build_failed, "other libraries were rebuilt than for the earlier "
                                             "runs, so the two do not compare; start a new file"});
      return false;
    }
    store_verified(record);
    return !record.identical;
  }

  Running _running;
  Progress& _progress;
  const Plan& _plan;
  const PreparedWorkload& _prepared;
  Workload _workload; // as it is stored, which includes the loops that were found in it
  run::ProcessExecutor& _executor;
  ResultFile& _file;
  verify::Verifier _verifier;
  measure::Runner _runner;
  Observer _observer{_prepared, _runner};
  std::map<std::string, verify::Evidence> _evidence; // by variant
  Strings _measured_before = measured_variants();
};

// Replaces the trees that need an emulator by copies below `folder`, unless the run starts one
// itself.
Running prepare_emulation(const Plan& plan, run::BuildTrees& trees, const Workload& workload,
                          const fs::path& folder) {
  Running running = Running::native;
  const bool names_emulator = contains(workload.run.script + workload.run.server.start, "qemu-");
  for (auto& [variant, tree] : trees) {
    const bool is_cross = plan.toolchains.contains(variant) &&
                          plan.toolchains.at(variant)->identity().dialect.architecture == "aarch64";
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
                      const std::vector<int>& cpus, const fs::path& cache,
                      measure::TimeAccount time, ResultFile& file, Progress& progress) {
  run::BuildTrees trees;
  for (const auto& [variant, build] : prepared.builds) {
    if (!build.failure) {
      trees[variant] = build.tree;
    }
  }
  const TemporaryFolder copies(cache / "tmp");
  const Running running = prepare_emulation(plan, trees, prepared.workload, copies.path());
  run::ProcessExecutor executor(plan.study, prepared.workload, trees, cpus, cache, progress);
  Measurement(plan, prepared, executor, running, file, progress).run(time);
}

} // namespace flagcost::study
