#include "study/admission.hpp"

#include "store/pairs.hpp"
#include "study/verify.hpp"
#include "support/error.hpp"

#include <algorithm>

namespace flagcost::study {
namespace {

class Admission {
public:
  Admission(const Prepared& workload, const std::vector<Column>& columns,
            measure::LaunchExecutor& executor, measure::Runs& runs)
      : _workload(workload), _columns(columns), _executor(executor), _runs(runs) {}

  Strings admit_all() {
    Strings admitted;
    for (const auto& column : _columns) {
      if (!_runs.has_failed(column.record.name) && admit(column.record)) {
        admitted.push_back(column.record.name);
      }
    }
    std::erase_if(admitted, [&](const std::string& variant) { return _runs.has_failed(variant); });
    return admitted;
  }

private:
  BuildRecord stored(const std::string& variant) const {
    return _runs.file().results().build(_workload.recipe->name, variant);
  }

  // A baseline is audited for what its variants promise, to tell whether it has that already.
  Strings mitigations_to_audit(const VariantRecord& variant) const {
    Strings mitigations = variant.mitigations;
    for (const auto& column : _columns) {
      if (column.record.baseline == variant.name) {
        append_new(mitigations, column.record.mitigations);
      }
    }
    return mitigations;
  }

  const VariantRecord& baseline_of(const VariantRecord& variant) const {
    return std::ranges::find(_columns, variant.baseline,
                             [](const Column& column) { return column.record.name; })
        ->record;
  }

  // A baseline has nothing to apply, unless it promises something; settings apply to any program.
  bool must_be_applied(const VariantRecord& variant) const {
    const VariantRecord& base = baseline_of(variant);
    const bool built_alike = variant.flags == base.flags && variant.link_flags == base.link_flags &&
                             variant.link_sources == base.link_sources;
    return !variant.prebuilt.empty() || !variant.mitigations.empty() ||
           !(variant.is_baseline() || (built_alike && variant.settings != base.settings));
  }

  // A ready build may bring settings or data of its own.
  bool other_files_are_alike(const VariantRecord& variant) const {
    const auto& ready = _workload.ready_builds;
    return ready.empty() || ready.at(variant.name).sha256 == ready.at(variant.baseline).sha256;
  }

  // Runs in the build folder see what earlier ones left there.
  void note_a_slow_start(const std::string& baseline) {
    const Rounds warm_ups(_runs.file().results().runs, _workload.recipe->name, Phase::warm_up);
    const auto runs = warm_ups.runs_of(baseline);
    constexpr double least_seconds = 0.05;
    if (_workload.recipe->run_in_build_folder && runs.size() > 1 &&
        runs[0]->cpu_seconds > 4 * runs[1]->cpu_seconds + least_seconds) {
      _runs.add_note(baseline,
                     "the first run took over four times as long as the second; if it leaves files "
                     "that spare later runs their work, remove those in the command");
    }
  }

  Strings notes_on(const VariantRecord& variant) const {
    Strings notes = stored(variant.name).notes;
    if (!_workload.recipe->test.empty()) {
      append_new(notes, {"the test step passed"});
    }
    const Facts& machine = _runs.file().results().study.machine;
    const auto spectre = machine.find(std::string(vulnerability_prefix) + "spectre_v2");
    if (contains(variant.settings, "stibp") && spectre != machine.end() &&
        contains(spectre->second, "STIBP: disabled")) {
      append_new(notes,
                 {"the kernel says 'STIBP: disabled', as it does without SMT, so the cost is "
                  "that of the other half of this setting: IBPB when processes switch"});
    }
    return notes;
  }

  // The record of one layout, or none if its run failed.
  std::optional<BuildRecord> examine(const VariantRecord& variant, unsigned layout) {
    const build::Build& build = _workload.builds.at(variant.name).at(layout);
    Observed observed{.workload = _workload.recipe,
                      .build = &build,
                      .ready = !variant.prebuilt.empty(),
                      .built = programs_in(build.tree)};
    if (_workload.recipe->run.empty()) {
      std::ranges::copy_if(observed.built, std::back_inserter(observed.loaded),
                           [&](const fs::path& program) {
                             return is_within(program, build.tree / _workload.recipe->installed_in);
                           });
    } else {
      _executor.watch_next_run(observed.built);
      if (!_runs.warm_up(variant.name, layout)) {
        return std::nullopt;
      }
      observed.loaded = _executor.usage().opened;
      observed.traced = _executor.usage().loaded;
    }

    BuildRecord record{.workload = _workload.recipe->name,
                       .variant = variant.name,
                       .status = Status::ok,
                       .build_seconds = build.cpu_seconds,
                       .notes = notes_on(variant)};
    try {
      audit_build(observed, mitigations_to_audit(variant), record);
    } catch (const Error& error) {
      record.reason = fmt::format("the build cannot be audited: {}", error.what());
      return record;
    }
    bool code_like_baseline = false;
    bool flags_changed_no_code = false;
    if (variant.is_baseline()) {
      _baselines[{variant.name, layout}] = record;
      std::erase_if(record.coverage, [&](const Coverage& coverage) {
        return !contains(variant.mitigations, coverage.mitigation);
      });
      append_new(record.notes, survey_notes(record, nullptr));
    } else {
      const BuildRecord& baseline = _baselines.at({variant.baseline, layout});
      record.identical = record.programs_sha256 == baseline.programs_sha256 &&
                         variant.settings == baseline_of(variant).settings &&
                         other_files_are_alike(variant);
      flags_changed_no_code = record.code_sha256 == baseline.code_sha256 &&
                              variant.flags != baseline_of(variant).flags &&
                              std::ranges::none_of(record.coverage, [](const Coverage& coverage) {
                                return coverage.verdict == "full";
                              });
      code_like_baseline = looks_like(record, baseline);
      append_new(record.notes, already_in_baseline(record, baseline));
      append_new(record.notes, survey_notes(record, &baseline));
    }
    if (must_be_applied(variant)) {
      record.reason = why_not_applied(observed, record, code_like_baseline);
    }
    if (record.reason.empty() && flags_changed_no_code) {
      record.reason = why_sameness_is_doubtful(observed);
    }
    return record;
  }

  bool admit(const VariantRecord& variant) {
    // Twice for a baseline, to learn whether its output is repeatable.
    if (variant.is_baseline() && !_workload.recipe->run.empty() &&
        !_runs.warm_up(variant.name, 0)) {
      return false;
    }
    std::vector<BuildRecord> layouts;
    Strings hashes;
    for (unsigned layout = 0; layout < _workload.builds.at(variant.name).size(); ++layout) {
      const auto record = examine(variant, layout);
      if (!record) {
        return false;
      }
      if (!record->reason.empty()) {
        _runs.file().set_build(*record);
        _runs.give_up(variant.name, Status::not_applied, record->reason);
        return false;
      }
      layouts.push_back(*record);
      append_new(hashes, {record->programs_sha256});
    }
    BuildRecord record = layouts.front();
    record.identical = std::ranges::all_of(layouts, &BuildRecord::identical);
    if (hashes.size() < layouts.size()) {
      append_new(record.notes, {"its layouts are not all different, so the interval leaves out the "
                                "effect of layout; have the build link through the compiler"});
    }
    const BuildRecord earlier = stored(variant.name);
    record.method = earlier.method;
    if (!earlier.programs_sha256.empty() && earlier.programs_sha256 != record.programs_sha256) {
      append_new(record.notes, {"the program was rebuilt with other bytes when the study resumed"});
    }
    _runs.file().set_build(record);
    if (variant.is_baseline()) {
      note_a_slow_start(variant.name);
    }
    return !record.identical;
  }

  const Prepared& _workload;
  const std::vector<Column>& _columns;
  measure::LaunchExecutor& _executor;
  measure::Runs& _runs;
  std::map<std::pair<std::string, unsigned>, BuildRecord> _baselines; // by name and layout
};

} // namespace

void store_early_failures(const Prepared& workload, const std::vector<Column>& columns,
                          measure::Runs& runs) {
  // In reverse, so that a variant's own failure is stored before its baseline's takes it out.
  for (std::size_t i = columns.size(); i-- > 0;) {
    const std::string& variant = columns[i].record.name;
    const BuildRecord earlier = runs.file().results().build(workload.recipe->name, variant);
    if (!columns[i].flags.unsupported.empty()) {
      runs.give_up(variant, Status::unsupported, columns[i].flags.unsupported);
    } else if (!workload.source) {
      runs.give_up(variant, Status::no_source, workload.source_problem);
    } else if (earlier.status == Status::wrong_output || earlier.status == Status::run_failed) {
      runs.give_up(variant, earlier.status, earlier.reason); // --resume gives no second chance
    } else {
      for (const auto& build : workload.builds.at(variant)) {
        if (!build.failure.empty()) {
          runs.give_up(variant, Status::build_failed, build.failure);
        }
      }
    }
  }
}

Strings admit(const Prepared& workload, const std::vector<Column>& columns,
              measure::LaunchExecutor& executor, measure::Runs& runs) {
  return Admission(workload, columns, executor, runs).admit_all();
}

} // namespace flagcost::study
