#include "study/steps/build_records.hpp"

#include "measure/stats/rounds.hpp"

namespace flagcost::study {
namespace {

Strings library_sources(const BuildRecord& record) {
  return transformed(record.rebuilt_libraries, [](const RebuiltLibrary& library) {
    return library.recipe.workload.provenance.source_sha256;
  });
}

} // namespace

BuildRecords::BuildRecords(ResultFile& file, std::string workload, Progress& progress)
    : _file(file), _workload(std::move(workload)), _progress(progress) {
  const stats::Rounds rounds(file.results().runs, _workload);
  _measured_before = filtered(names_of(file.results().study.variants), [&](const auto& variant) {
    const BuildRecord record = of(variant);
    return record.status == Status::ok && (record.identical || !rounds.runs_of(variant).empty());
  });
  // A benchmark that has timed out is tried again.
  for (const Variant& variant : file.results().study.variants) {
    BuildRecord record = of(variant.name);
    if (std::erase_if(record.failed_rows,
                      [](auto& row) { return row.second.status == Status::timeout; }) > 0) {
      _file.set_build(record);
    }
  }
}

void BuildRecords::change(const std::string& variant,
                          const std::function<void(BuildRecord&)>& edit) {
  BuildRecord record = of(variant);
  edit(record);
  _file.set_build(record);
}

void BuildRecords::add_note(const std::string& variant, const std::string& note) {
  if (!contains(of(variant).notes, note)) {
    change(variant, [&](BuildRecord& record) { record.notes.push_back(note); });
  }
}

// A failure may have a passing cause, so earlier numbers stay. They go only if the failure shows
// that they are of the wrong program.
void BuildRecords::add_failure(const std::string& variant, const Failure& failure) {
  BuildRecord record = of(variant);
  if (contains(_measured_before, variant) && failure.status != Status::wrong_output &&
      failure.status != Status::not_applied) {
    record.failed_on_resume = true;
    if (failure.status != Status::missing) { // otherwise its baseline has the note
      const std::string note = fmt::format("a --resume ended in {}, which took no numbers away: {}",
                                           name_of(failure.status), failure.reason);
      append_new(record.notes, {note});
      _progress.warn(fmt::format("{} under {}: {}", _workload, variant, note));
    }
  } else {
    record.status = failure.status;
    record.reason = failure.reason;
  }
  _file.set_build(record);
}

void BuildRecords::add_row_failure(const std::string& variant, const std::string& row,
                                   const Failure& failure) {
  if (!of(variant).failed_rows.contains(row)) {
    change(variant, [&](BuildRecord& record) { record.failed_rows[row] = failure; });
  }
}

std::optional<Failure> BuildRecords::add_verified(BuildRecord record) {
  BuildRecord earlier = of(record.variant);
  if (library_sources(earlier) != library_sources(record)) {
    if (record.status == Status::ok && contains(_measured_before, record.variant)) {
      return Failure{Status::build_failed, "other libraries were rebuilt than for the earlier "
                                           "runs, so the two do not compare; start a new file"};
    }
    earlier.notes.clear(); // they tell of other libraries
  }
  record.method = earlier.method;
  record.failed_rows = earlier.failed_rows;
  record.failed_runs = earlier.failed_runs;
  record.tests = earlier.tests;
  record.core_was_taken = earlier.core_was_taken;
  record.runs_for_fixed_time = earlier.runs_for_fixed_time;
  const Strings own_notes = std::exchange(record.notes, earlier.notes);
  append_new(record.notes, own_notes);
  if (record.status == Status::ok && !earlier.programs_sha256.empty() &&
      earlier.programs_sha256 != record.programs_sha256) {
    append_new(record.notes,
               {"the program that was rebuilt on resuming differs from the earlier one"});
  }
  _file.set_build(record);
  return std::nullopt;
}

} // namespace flagcost::study
