#include "study/steps/admission.hpp"

#include "measure/run/emulation.hpp"

namespace flagcost::study {

bool Admission::is_watching() const {
  return _runner.workload().is_run() && _runner.study().settings.watches_files;
}

bool Admission::watch_first_run(const std::string& variant) {
  if (!is_watching() || _first_runs.contains(variant)) {
    return !_runner.has_failed(variant);
  }
  take_first_run(
      variant, _runner.executor()
                   .run({{.variant = variant, .watch = run::Watch::files}}, run::time_by_wall_clock)
                   .front());
  return !_runner.has_failed(variant);
}

void Admission::take_first_run(const std::string& variant, const run::Attempt& first) {
  _first_runs[variant] = first;
  const run::Traces& traces = first.used.traces;
  _failed_runs.see(variant, first);
  // It gets no second try without the watch, in which it could take a user's file unseen.
  if (first.failure) {
    _runner.give_up(variant, *first.failure);
  }
  if (!traces.exclusive.empty()) {
    _runner.objection_to_overlap =
        fmt::format("its runs would share {}", traces.exclusive.front().string());
  }
}

std::optional<Failure> Admission::failure_before_running(const std::string& variant) const {
  // A build that has crashed, failed its tests or computed a wrong result gets no second chance on
  // --resume.
  const BuildRecord earlier = _records.of(variant);
  if (earlier.status == Status::wrong_output || earlier.status == Status::run_failed ||
      earlier.status == Status::test_failed ||
      (earlier.status == Status::build_failed && !earlier.tests.failures.empty())) {
    return Failure{earlier.status, earlier.reason};
  }
  return _prepared.why_unbuilt(_plan, variant);
}

// In reverse, so that a variant's own failure is stored before its baseline's takes it out.
void Admission::refuse_unbuilt() {
  for (const auto& variant : std::views::reverse(_plan.study.variants)) {
    if (const auto failure = failure_before_running(variant.name)) {
      _runner.give_up(variant.name, *failure);
    }
  }
}

// A baseline gets one more warm-up run, to learn whether its output is repeatable. The parts of a
// suite are warmed up later, one by one.
std::optional<run::Usage> Admission::warm_up(const Variant& variant) {
  if (_runner.workload().is_suite()) {
    return run::Usage{.cores = _runner.workload().run.cpus};
  }
  return !variant.is_baseline() || _runner.warm_up(variant.name)
             ? _runner.warm_up(variant.name, run::Watch::threads)
             : std::nullopt;
}

// Returns nothing if a run has failed.
std::optional<verify::Evidence> Admission::gather_evidence(const Variant& variant) {
  const Workload& workload = _runner.workload();
  const build::Build& build = _prepared.builds.at(variant.name);
  verify::Evidence evidence{.workload = workload,
                            .variant = variant,
                            .build = build,
                            .programs = build::programs_made_by(build),
                            .is_watched = is_watching(),
                            .others = _prepared.builds_beside(_plan, build),
                            .library_set = _prepared.library_sets.at(variant.name),
                            .baseline_library_set = _prepared.library_sets.at(variant.baseline)};
  if (workload.is_run()) {
    const auto warm = watch_first_run(variant.name) ? warm_up(variant) : std::nullopt;
    if (!warm) {
      return std::nullopt;
    }
    evidence.used = is_watching() ? _first_runs.at(variant.name).used : run::Usage();
    evidence.read_files = evidence.used.opened;
    evidence.used.busy_threads = warm->busy_threads;
    evidence.used.cores = warm->cores;
  }
  // Without a watched run, all the programs that the build installs count as used.
  evidence.used.opened = filtered(evidence.programs, [&](const fs::path& program) {
    return evidence.is_watched ? std::ranges::binary_search(evidence.read_files, program)
                               : is_within(program, build.tree / workload.build.installed_in);
  });
  return evidence;
}

std::optional<Failure> Admission::verify(const verify::Evidence& evidence) {
  if (_failed_runs.lacks_plug_in(evidence.variant)) {
    return Failure{Status::run_failed,
                   "the run went on without a plug-in, so it may have done other work"};
  }
  if (const auto program = run::emulated_program(evidence.used);
      program && _running == Running::native) {
    return Failure{Status::unsupported,
                   fmt::format("{} is for another processor, so the time would be that of an "
                               "emulator; build it for x86-64",
                               evidence.short_name(*program))};
  }
  BuildRecord record = _verifier.examine(evidence);
  if (_running != Running::native && _prepared.workload.is_run()) {
    record.notes.emplace_back(
        _running == Running::emulated
            ? "built for AArch64, so it ran under an emulator, which shows its output but no time"
            : "built for AArch64, so it was not run; install qemu-user to have its output checked");
  }
  const auto mismatch = _records.add_verified(record);
  return record.status == Status::ok ? mismatch : Failure{record.status, record.reason};
}

bool Admission::admit(const Variant& variant) {
  const auto evidence = gather_evidence(variant);
  if (!evidence) {
    return false;
  }
  if (const auto failure = verify(*evidence)) {
    _runner.give_up(variant.name, *failure);
    return false;
  }
  _evidence.try_emplace(variant.name, *evidence);
  return !_records.of(variant.name).identical;
}

} // namespace flagcost::study
