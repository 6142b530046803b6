#include "study/workload_stage.hpp"

#include "measure/launch_executor.hpp"
#include "measure/schedule.hpp"
#include "study/verify.hpp"
#include "support/error.hpp"
#include "support/hash.hpp"
#include "support/open_watch.hpp"

#include <algorithm>

namespace flagcost::study {
namespace {

// Lets into the measurement only builds that run, compute the right output and have their flags.
class Admission {
public:
  Admission(const Prepared& workload, const std::vector<Column>& columns, measure::Runs& runs)
      : _workload(workload), _columns(columns), _runs(runs) {}

  // Returns the variants to measure.
  Strings admit_all() {
    // In reverse, so that a variant's own failure is stored before its baseline's takes it out.
    for (std::size_t i = _columns.size(); i-- > 0;) {
      store_early_failure(_columns[i]);
    }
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

  void store_early_failure(const Column& column) {
    const std::string& variant = column.record.name;
    const BuildRecord earlier = stored(variant);
    if (!column.flags.unsupported.empty()) {
      _runs.give_up(variant, Status::unsupported, column.flags.unsupported);
    } else if (!_workload.source) {
      _runs.give_up(variant, Status::no_source, _workload.source_problem);
    } else if (earlier.status == Status::wrong_output || earlier.status == Status::run_failed) {
      _runs.give_up(variant, earlier.status, earlier.reason); // --resume gives no second chance
    } else {
      for (const auto& build : _workload.builds.at(variant)) {
        if (!build.failure.empty()) {
          _runs.give_up(variant, Status::build_failed, build.failure);
        }
      }
    }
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

  // The record of one layout, or none if its run failed.
  std::optional<BuildRecord> examine(const VariantRecord& variant, unsigned layout) {
    const builder::Build& build = _workload.builds.at(variant.name).at(layout);
    Observed observed{&build, _workload.recipe->run, programs_in(build.tree), {}};
    OpenWatch watch(observed.built);
    if (!_runs.warm_up(variant.name, layout)) {
      return std::nullopt;
    }
    observed.loaded = watch.opened();

    BuildRecord record{.workload = _workload.recipe->name,
                       .variant = variant.name,
                       .status = Status::ok,
                       .build_seconds = build.cpu_seconds,
                       .notes = stored(variant.name).notes};
    try {
      audit_build(observed, mitigations_to_audit(variant), record);
    } catch (const Error& error) {
      record.reason = fmt::format("the build cannot be audited: {}", error.what());
      return record;
    }
    bool code_like_baseline = false;
    if (variant.is_baseline()) {
      _baselines[{variant.name, layout}] = record;
      std::erase_if(record.coverage, [&](const Coverage& coverage) {
        return !contains(variant.mitigations, coverage.mitigation);
      });
    } else {
      const BuildRecord& baseline = _baselines.at({variant.baseline, layout});
      record.identical = record.programs_sha256 == baseline.programs_sha256;
      code_like_baseline = looks_like(record, baseline);
      append_new(record.notes, already_in_baseline(record, baseline));
    }
    if (!variant.is_baseline() || !variant.mitigations.empty()) {
      record.reason = why_not_applied(observed, record, code_like_baseline);
    }
    return record;
  }

  bool admit(const VariantRecord& variant) {
    // Twice for a baseline, to learn whether its output is repeatable.
    if (variant.is_baseline() && !_runs.warm_up(variant.name, 0)) {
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
    return !record.identical;
  }

  const Prepared& _workload;
  const std::vector<Column>& _columns;
  measure::Runs& _runs;
  std::map<std::pair<std::string, unsigned>, BuildRecord> _baselines; // by name and layout
};

} // namespace

void measure_workload(const Prepared& workload, const std::vector<Column>& columns,
                      const std::vector<int>& cpus, ResultFile& file, Progress& progress,
                      double seconds_after) {
  const recipe::Workload& recipe = *workload.recipe;
  const StudyRecord& study = file.results().study;
  const std::size_t cpu_count =
      recipe.cpus == 0 ? cpus.size() : std::min<std::size_t>(recipe.cpus, cpus.size());
  if (recipe.cpus > cpus.size()) {
    progress.warn(
        fmt::format("{} asks for {} cores and gets {}", recipe.name, recipe.cpus, cpu_count));
  }
  measure::LaunchExecutor::Setup setup{
      .workload = &recipe,
      .cpus = {cpus.end() - static_cast<std::ptrdiff_t>(cpu_count), cpus.end()},
      .timeout_seconds = study.settings.timeout_seconds};
  for (const auto& [variant, builds] : workload.builds) {
    std::ranges::transform(builds, std::back_inserter(setup.trees[variant]), &builder::Build::tree);
  }
  measure::LaunchExecutor executor(std::move(setup));
  measure::Runs runs(executor, file,
                     *std::ranges::find(study.workloads, recipe.name, &WorkloadRecord::name));
  const Strings admitted = Admission(workload, columns, runs).admit_all();
  measure::measure_variants(runs, recipe, admitted, progress, seconds_after);
}

} // namespace flagcost::study
