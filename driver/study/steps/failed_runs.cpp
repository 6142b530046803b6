#include "study/steps/failed_runs.hpp"

#include "base/support/shell_words.hpp"
#include "measure/breakage/panics.hpp"
#include "study/blame/blame.hpp"

namespace flagcost::study {
namespace {

// Names the flag and the way to do without it, if a failure leaves no doubt of those.
std::string advice_on(const Cause& cause, const VariantParts& parts, Strings& blamed) {
  const Strings suspects = blame::suspected_parts(cause, parts, blame::Certainty::certain);
  if (parts.names().size() < 2 || suspects.empty()) {
    return "";
  }
  blamed = {suspects.front()};
  return fmt::format("; that comes from {}, which -v {} leaves out", suspects.front(),
                     quote_word(parts.without(blamed).name));
}

} // namespace

std::vector<breakage::Fault> FailedRuns::faults_in(const run::Attempt& attempt,
                                                   const build::Build& build,
                                                   const Variant& variant) const {
  const breakage::SourceTree files = breakage::source_tree_of(build, _prepared.workload);
  std::vector<breakage::Fault> faults = faults_of(attempt.incidents, files, variant.flags.all());
  append(faults, panics_in(attempt.last_errors, files));
  return faults;
}

std::vector<breakage::Fault>
FailedRuns::added_faults(const Variant& variant, const std::vector<breakage::Fault>& faults) const {
  const bool compares = !variant.is_baseline() && _first_faults.contains(variant.baseline);
  return breakage::added_faults(faults, compares ? _first_faults.at(variant.baseline)
                                                 : std::vector<breakage::Fault>());
}

void FailedRuns::see(const std::string& variant, const run::Attempt& attempt) {
  if (!attempt.is_refused) {
    _first_faults[variant] =
        faults_in(attempt, _prepared.builds.at(variant), _plan.study.variant(variant));
  }
  if (!attempt.is_refused && attempt.failure) {
    _failed_at_once.insert(variant);
  }
}

// Lines and names may differ between the builds, so only the library counts.
bool FailedRuns::lacks_plug_in(const Variant& variant) const {
  const auto refusals_of = [&](const std::string& name) {
    Strings texts;
    for (const auto& fault :
         _first_faults.contains(name) ? _first_faults.at(name) : std::vector<breakage::Fault>()) {
      append(texts, fault.cause.check == Check::dlopen || fault.cause.check == Check::symbol
                        ? Strings{fault.cause.text}
                        : Strings());
    }
    return texts;
  };
  return !without(refusals_of(variant.name), refusals_of(variant.baseline)).empty();
}

std::optional<Cause> FailedRuns::locate(const Variant& variant, const Workload& part,
                                        run::ProcessExecutor& executor,
                                        const build::BuilderSettings& building,
                                        Progress& progress) const {
  const auto first_cause = [&](const std::vector<breakage::Fault>& faults) {
    const auto added = added_faults(variant, faults);
    return added.empty() ? std::nullopt : std::optional(most_telling(added).cause);
  };
  const auto cause_in = [&](const build::Build& build, const Variant& flags) {
    return first_cause(
        faults_in(executor.run_in(build.tree, _plan.study, variant.name, part), build, flags));
  };
  auto first = part.is_suite() ? cause_in(_prepared.builds.at(variant.name), variant)
                               : first_cause(_first_faults.at(variant.name));
  if (!first || variant.is_prebuilt()) {
    return first;
  }
  progress.status(fmt::format("building {} under {} again, to find the line that fails", part.name,
                              variant.name));
  const Variant with_lines = blame::with_exact_lines(variant, *first, *_plan.toolchain_of(variant));
  const build::Build build =
      build::Builder(building).build(_prepared.request_for(_plan, with_lines));
  auto exact = build.failure ? std::nullopt : cause_in(build, with_lines);
  return exact && exact->check == first->check ? breakage::with_exact_place(*first, *exact) : first;
}

void FailedRuns::add_cause(const Variant& variant, const std::string& row, const Cause& cause) {
  Breakage found{.test = row, .cause = cause};
  const std::string advice =
      variant.is_baseline() ? "" : advice_on(cause, VariantParts(_plan, variant), found.parts);
  _records.change(variant.name, [&](BuildRecord& record) {
    std::string& reason = row.empty() ? record.reason : record.failed_rows.at(row).reason;
    // The hint that the watch may be at fault has proved wrong.
    reason =
        fmt::format("{}; the cause: {}{}", reason.substr(0, reason.find("; if it needs ptrace")),
                    cause.summary(), advice);
    record.failed_runs.push_back(found);
  });
}

void FailedRuns::advise_on_failed_build(const Variant& variant) {
  Strings blamed;
  const std::string advice =
      advice_on({.text = _records.of(variant.name).reason}, VariantParts(_plan, variant), blamed);
  _records.change(variant.name, [&](BuildRecord& stored) {
    stored.reason.insert(std::min(stored.reason.rfind("; see /"), stored.reason.size()),
                         contains(stored.reason, advice) ? "" : advice);
  });
}

void FailedRuns::locate_all(const Workload& workload, run::ProcessExecutor& executor,
                            const build::BuilderSettings& building, Progress& progress) {
  const std::vector<Workload> parts =
      workload.is_suite() ? workload.split_into_parts() : std::vector{workload};
  for (const Variant& variant : _plan.study.variants) {
    const BuildRecord record = _records.of(variant.name);
    if (record.status == Status::build_failed && record.tests.failures.empty() &&
        !variant.is_baseline()) {
      advise_on_failed_build(variant);
    }
    // What stopped a process in a first run that passed need not be why a later one failed.
    const bool failed_in_first_run =
        _failed_at_once.contains(variant.name) || lacks_plug_in(variant);
    for (const Workload& part :
         _first_faults.contains(variant.name) ? parts : std::vector<Workload>()) {
      // In a part with several benchmarks, a fault could belong to any of them.
      const std::string row =
          part.is_suite() && part.metrics.size() == 1 ? part.metrics.front().name : "";
      const bool has_failed = part.is_suite()
                                  ? record.failed_rows.contains(row) &&
                                        record.failed_rows.at(row).status == Status::run_failed
                                  : record.status == Status::run_failed && failed_in_first_run;
      if (!has_failed || find_by(record.failed_runs, row, &Breakage::test)) {
        continue;
      }
      if (const auto cause = locate(variant, part, executor, building, progress)) {
        add_cause(variant, row, *cause);
      }
    }
  }
}

} // namespace flagcost::study
