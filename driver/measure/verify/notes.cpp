#include "measure/verify/build_options.hpp"
#include "measure/verify/checks.hpp"

namespace flagcost::verify {
namespace {

// The setting `stibp` switches on STIBP, and IBPB when processes switch. But a process can switch
// STIBP only if the kernel reports it as "conditional". Returns what the kernel does otherwise.
std::optional<std::string> why_stibp_is_fixed(const Variant& variant, const Facts& machine) {
  const auto spectre = machine.find(std::string(vulnerability_prefix) + "spectre_v2");
  if (!contains(variant.settings, "stibp") || spectre == machine.end() ||
      contains(spectre->second, "STIBP: conditional")) {
    return std::nullopt;
  }
  if (contains(spectre->second, "STIBP: disabled")) {
    return "says 'STIBP: disabled', as it does without SMT";
  }
  return contains(spectre->second, "STIBP: ") ? "has STIBP on for every process"
                                              : "does not use STIBP, as is its way with eIBRS";
}

Strings notes_on_run(const Evidence& evidence) {
  Strings notes;
  const run::Usage& used = evidence.used;
  if (evidence.workload.is_run() && !evidence.is_watched) {
    notes.emplace_back("with --no-watch, nothing shows that the runs used this build's programs "
                       "and left no files for each other");
  }
  if (!used.traces.logs.empty()) {
    notes.push_back(fmt::format("the run's script adds to {} and reads it, so its work must not "
                                "depend on what earlier runs have added",
                                run::name_first(used.traces.logs)));
  }
  // A server and its client are meant to share their cores.
  if (used.busy_threads > used.cores && evidence.workload.run.server.start.empty()) {
    notes.push_back(fmt::format(
        "the runs had {} and more threads or processes than that at work, which had to take turns; "
        "to let them work side by side, raise --cpus or the recipe's 'cpus'",
        counted(used.cores, "core")));
  } else if (used.cores > 1) {
    notes.push_back(fmt::format("the runs had {} cores", used.cores));
  }
  return notes;
}

} // namespace

Strings present_in(const std::vector<Finding>& coverages) {
  Strings found;
  for (const auto& coverage : coverages) {
    if (!audit::mitigation_named(coverage.mitigation).weaker_form.empty()) {
      continue; // code at the weaker level often passes for it
    }
    if (coverage.verdict == AuditVerdict::full) {
      found.push_back(coverage.mitigation);
    } else if (coverage.verdict == AuditVerdict::partial) {
      found.push_back(coverage.mitigation + " (in part)");
    }
  }
  return found;
}

std::optional<std::string> describe_rust_left_out(const Evidence& evidence) {
  const Strings crates = distinct(transformed(crates_of(evidence.build), &shim::RustCall::crate));
  if (crates.empty() || evidence.variant.not_for_rust.empty()) {
    return std::nullopt;
  }
  return fmt::format("rustc has no flags for {}, which leaves out the code in Rust ({})",
                     join(evidence.variant.not_for_rust, ", "),
                     crates.size() == 1
                         ? "the crate " + crates.back()
                         : counted(crates.size(), "crate") + ", such as " + crates.back());
}

Strings notes_on_unflagged_code(const Evidence& evidence) {
  Strings notes;
  if (evidence.variant.is_prebuilt()) {
    return notes;
  }
  if (const auto foreign = describe_foreign_code(evidence)) {
    notes.push_back(*foreign);
  }
  if (const auto left_out = describe_rust_left_out(evidence)) {
    notes.push_back(*left_out);
  }
  if (const Strings objects = objects_without_flags(evidence);
      !objects.empty() && (compiled_anything(evidence.build) || !evidence.build.crates.empty())) {
    notes.push_back(fmt::format("{} did not get the flags, such as {}",
                                counted(objects.size(), "object file"), objects.front()));
  }
  for (const auto& program : programs_without_flags(evidence)) {
    notes.push_back(fmt::format(
        "{} was not linked under that name through the compiler, so it may lack the flags",
        evidence.short_name(program)));
  }
  if (const auto dropped = parts_dropped_from_fhardened(evidence.build)) {
    notes.push_back(dropped->description);
  }
  return notes;
}

Strings notes_on_build(const Evidence& evidence, const BuildRecord& record,
                       const BuildRecord* baseline, const Facts& machine) {
  Strings notes;
  if (!evidence.workload.build.test.empty()) {
    notes.emplace_back("the test step passed");
  }
  if (const auto reason = why_stibp_is_fixed(evidence.variant, machine)) {
    notes.push_back(fmt::format("the kernel {}, so the cost is that of the other half of this "
                                "setting: IBPB when processes switch",
                                *reason));
  }
  append(notes, notes_on_run(evidence));
  if (evidence.workload.is_run() && !record.programs.empty() &&
      std::ranges::all_of(record.programs, names_shared_library)) {
    notes.push_back(fmt::format("the run used only {} from this build, so the audit covers nothing "
                                "else, and the cost shows only if the timed work is done there",
                                join(record.programs, ", ")));
  }
  append(notes, notes_on_unflagged_code(evidence));
  if (baseline && !record.programs.empty()) {
    const auto promised = filtered(baseline->coverage, [&](const Finding& coverage) {
      return contains(evidence.variant.mitigations, coverage.mitigation);
    });
    if (const Strings found = present_in(promised); !found.empty()) {
      notes.push_back(
          fmt::format("{} already has {}, so the slowdown is not the whole cost of that",
                      evidence.variant.baseline, join(found, ", ")));
    }
  }
  if (!record.survey.empty() && !baseline) {
    const Strings found = present_in(record.survey);
    notes.push_back("the audit finds " + (found.empty() ? "nothing" : join(found, ", ")));
  }
  return notes;
}

} // namespace flagcost::verify
