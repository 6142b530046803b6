#include "measure/verify/checks.hpp"

namespace flagcost::verify {
namespace {

std::string remedy_for(const Evidence& evidence) {
  if (const auto foreign = describe_foreign_code(evidence)) {
    return *foreign +
           (contains(*foreign, "from rustc")
                ? "; have the build compile it, and call rustc by that name"
                : "; build it with that compiler's own options, and compare with --prebuilt");
  }
  return "have the build call the compiler as $CC, cc or gcc and not by an absolute path, and "
         "start from a tree without build products";
}

// Whether the audit finds the same code size and protection, even if paths or dates differ.
bool looks_like(const BuildRecord& record, const BuildRecord& baseline) {
  return record.code_bytes == baseline.code_bytes &&
         std::ranges::all_of(record.coverage, [&](const Finding& coverage) {
           const auto* same = find_by(baseline.coverage, coverage.mitigation, &Finding::mitigation);
           return same && same->protected_sites == coverage.protected_sites;
         });
}

std::optional<std::string> why_nothing_got_flags(const Evidence& evidence, const Flags& baseline,
                                                 bool was_linked) {
  const Flags& flags = evidence.variant.flags;
  const bool is_for_c = flags.all() != baseline.all();
  const bool is_for_rust = flags.rust != baseline.rust;
  const bool has_c = compiled_anything(evidence.build);
  const bool has_rust = !crates_of(evidence.build).empty();
  if ((has_c && (is_for_c || !is_for_rust)) ||
      (has_rust && (is_for_rust || !is_for_c || evidence.variant.not_for_rust.empty())) ||
      (was_linked && adds_only_linker_flags(flags, baseline))) {
    return std::nullopt;
  }
  if (has_rust) {
    return "it has no flags for rustc, and the build compiles only Rust";
  }
  if (has_c && !describe_foreign_code(evidence)) {
    return "it has flags only for rustc, and the build compiles no Rust";
  }
  return fmt::format("no compilation got the flags; {}", remedy_for(evidence));
}

// Returns a reason, with the remedy, if the code that ran is not code with the variant's flags.
std::optional<std::string> why_not_applied(const Evidence& evidence, const BuildRecord& record,
                                           bool looks_like_baseline, const Flags& baseline) {
  const bool built_here = !evidence.variant.is_prebuilt();
  const bool was_linked =
      built_here && programs_without_flags(evidence).size() < evidence.used.opened.size();
  if (auto reason =
          built_here ? why_nothing_got_flags(evidence, baseline, was_linked) : std::nullopt) {
    return reason;
  }
  if (auto reason = why_build_unused(evidence, record.unhardened_libraries)) {
    return reason;
  }
  if (built_here && looks_like_baseline && !was_linked) {
    return fmt::format("{} was not built with the flags; {}", record.programs.front(),
                       remedy_for(evidence));
  }
  if (const auto dropped = parts_dropped_from_fhardened(evidence.build);
      dropped && dropped->in_most && contains(evidence.variant.flags.compile, "-fhardened")) {
    return dropped->description + "; take those out of the study's common flags or the project's, "
                                  "or use a set of single flags such as openssf";
  }
  // An exemption may take a mitigation's only site.
  const auto absent = std::ranges::find_if(record.coverage, [&](const Finding& finding) {
    return finding.verdict == AuditVerdict::absent &&
           !contains(evidence.variant.exempted, finding.mitigation);
  });
  if (absent == record.coverage.end()) {
    return std::nullopt;
  }
  const std::string programs = join(record.programs, ", ");
  if (!built_here) {
    return fmt::format("the name {} promises {}, of which {} has no trace; fix the build, or give "
                       "it another name",
                       evidence.variant.name, absent->mitigation, programs);
  }
  return fmt::format("the flags left no trace of {} in {}: {}", absent->mitigation, programs,
                     absent->unprotected.empty() ? absent->note
                                                 : absent->unprotected.front().reason);
}

// Flags that change no code may simply have nothing to do. But if some objects did not get them,
// the work may be done in just those objects, and a cost of zero would be wrong.
std::optional<std::string> why_unchanged_code_is_doubtful(const Evidence& evidence) {
  if (const auto left_out = describe_rust_left_out(evidence)) {
    return "the flags changed no code, and " + *left_out;
  }
  const Strings objects = objects_without_flags(evidence);
  if (objects.empty()) {
    return std::nullopt;
  }
  return fmt::format("the flags changed no code, and {} did not get them, such as {}; {}",
                     counted(objects.size(), "object file"), objects.front(), remedy_for(evidence));
}

// Returns those of the mitigations that the audit has found, at least in part.
Strings found_among(const BuildRecord& record, const Strings& mitigations) {
  return filtered(mitigations, [&](const std::string& mitigation) {
    const auto* found = find_by(record.coverage, mitigation, &Finding::mitigation);
    return found && found->is_present();
  });
}

// Leaves a record only the coverage that its variant promises. Of the rest, it notes what the
// variant or its baseline turns off and the build has nevertheless.
void keep_promised(BuildRecord& record, const Variant& variant, const Variant& baseline) {
  if (const Strings kept = found_among(record, variant.turns_off); !kept.empty()) {
    record.notes.push_back(fmt::format(
        "it still has {}, which its flags turn off; the source may ask for that, or an object did "
        "not get the flags",
        join(kept, ", ")));
  }
  const Strings unasked =
      without(without(baseline.turns_off, variant.turns_off), variant.mitigations);
  if (const Strings extra = found_among(record, unasked); !extra.empty()) {
    record.notes.push_back(fmt::format(
        "the compiler or the project gives it {0}, which {1} turns off, so the slowdown includes "
        "that{2}",
        join(extra, ", "), baseline.name,
        variant.flags.all().empty() || baseline.set.empty()
            ? ""
            : fmt::format("; a sum such as {}+NAME leaves it out", baseline.set)));
  }
  std::erase_if(record.coverage, [&](const Finding& coverage) {
    return !contains(variant.mitigations, coverage.mitigation);
  });
}

// A variant fails only if it still has every mitigation that it is to turn off. If it has only
// some, `keep_promised` gives it a note.
std::optional<std::string> why_nothing_is_off(const BuildRecord& record, const Variant& variant) {
  if (variant.turns_off.empty() || found_among(record, variant.turns_off) != variant.turns_off) {
    return std::nullopt;
  }
  return fmt::format("{} still has {}, which the flags are to turn off",
                     join(record.programs, ", "), join(variant.turns_off, ", "));
}

bool is_absent(const BuildRecord& record, const std::string& mitigation) {
  const auto* found = find_by(record.coverage, mitigation, &Finding::mitigation);
  return found && found->verdict == AuditVerdict::absent;
}

// A flag can be on every command line and yet do nothing: under -flto, gcc drops the assembler's.
Strings flags_in_force(const std::vector<OwnFlag>& flags, const BuildRecord& record) {
  const auto is_in_force = [&](const OwnFlag& own) {
    return own.share >= 0.5 &&
           !std::ranges::all_of(own.mitigations, std::bind_front(is_absent, std::cref(record)));
  };
  return transformed(filtered(flags, is_in_force), &OwnFlag::flag);
}

// A variant may load another file than its baseline under the same name. It must not pass for the
// same library.
void mark_other_copies(BuildRecord& record, const std::map<std::string, fs::path>& own,
                       const std::map<std::string, fs::path>& of_baseline) {
  for (const auto& [name, file] : own) {
    if (of_baseline.contains(name) && of_baseline.at(name) != file) {
      const std::string marked = name + " in another copy";
      std::ranges::replace(record.unhardened_libraries, name, marked);
      if (auto audited = record.other_libraries.extract(name)) {
        record.other_libraries[marked] = audited.mapped();
      }
    }
  }
}

void set_status(BuildRecord& record, const std::optional<std::string>& not_applied) {
  record.status = not_applied ? Status::not_applied : Status::ok;
  record.reason = not_applied.value_or("");
}

} // namespace

// Besides what its variant promises, a build is audited for what that or its baseline turns off,
// and for what the project's own flags should give it. A baseline is also audited for what its
// variants promise, to tell whether it has that already.
const Verifier::Examined& Verifier::audit(const Evidence& evidence) {
  const Variant& variant = evidence.variant;
  Strings mitigations = variant.mitigations;
  append_new(mitigations, variant.turns_off);
  append_new(mitigations, _study.variant(variant.baseline).turns_off);
  for (const auto& other : _study.variants) {
    append_new(mitigations, other.baseline == variant.name ? other.mitigations : Strings());
  }
  const auto own_flags = own_hardening_flags(evidence.build, variant.flags, _implications);
  for (const OwnFlag& own : own_flags) {
    append_new(mitigations, own.mitigations);
  }
  BuildRecord record = audit_build(evidence, mitigations);
  record.own_hardening = flags_in_force(own_flags, record);
  return _examined[variant.name] = {record, release_of(evidence), files_asked_for(evidence),
                                    own_flags, outside_libraries_of(evidence)};
}

BuildRecord Verifier::examine_baseline(const Evidence& evidence) {
  const Variant& baseline = evidence.variant;
  BuildRecord record = audit(evidence).record;
  append(record.notes, notes_on_build(evidence, record, nullptr, _study.machine));
  const auto still_on = why_nothing_is_off(record, baseline);
  keep_promised(record, baseline, baseline);
  record.inputs = describe_inputs(evidence);
  // A plain baseline promises no mitigation, so there is nothing to check.
  const bool is_plain = !baseline.is_prebuilt() && baseline.mitigations.empty();
  set_status(record, is_plain ? still_on : why_not_applied(evidence, record, false, {}));
  return record;
}

BuildRecord Verifier::examine_variant(const Evidence& evidence) {
  const Variant& variant = evidence.variant;
  const Variant& baseline_variant = _study.variant(variant.baseline);
  const Examined& base = _examined.at(variant.baseline);
  const BuildRecord& baseline = base.record;
  const Examined& own = audit(evidence);
  BuildRecord record = own.record;
  append(record.notes, notes_on_build(evidence, record, &baseline, _study.machine));
  if (variant.is_prebuilt()) {
    record.notes.push_back(describe_changes(base.programs, evidence));
  }
  for (const OwnFlag& flag : own.own_flags) {
    for (const auto& mitigation :
         without(found_among(baseline, flag.mitigations), variant.turns_off)) {
      if (is_absent(record, mitigation)) {
        append_new(record.notes, {fmt::format("it loses {}, which the project's own {} gives to {}",
                                              mitigation, flag.flag, variant.baseline)});
      }
    }
  }
  const auto still_on = why_nothing_is_off(record, variant);
  keep_promised(record, variant, baseline_variant);
  record.identical = record.programs_sha256 == baseline.programs_sha256 &&
                     variant.settings == baseline_variant.settings &&
                     have_same_files(own.files, base.files);

  // Settings apply to any program, so a variant that adds nothing else has nothing to prove.
  const bool adds_only_settings = !variant.is_prebuilt() && variant.mitigations.empty() &&
                                  variant.flags == baseline_variant.flags &&
                                  variant.settings != baseline_variant.settings;
  const bool needs_only_link = adds_only_linker_flags(variant.flags, baseline_variant.flags);
  std::optional<std::string> not_applied;
  if (!adds_only_settings) {
    not_applied =
        why_not_applied(evidence, record, looks_like(record, baseline), baseline_variant.flags);
  }
  if (!not_applied && !needs_only_link && record.code_sha256 == baseline.code_sha256 &&
      (variant.flags.compile != baseline_variant.flags.compile ||
       variant.flags.rust != baseline_variant.flags.rust) &&
      std::ranges::count(record.coverage, AuditVerdict::full, &Finding::verdict) == 0) {
    not_applied = why_unchanged_code_is_doubtful(evidence);
  }
  set_status(record, not_applied ? not_applied : still_on);
  mark_other_copies(record, own.outside_libraries, base.outside_libraries);
  return record;
}

std::optional<std::string> Verifier::why_less_protected(const Variant& variant) const {
  const std::string& name = variant.as_protected_as;
  const auto other = _examined.find(name);
  if (other == _examined.end() || !other->second.has_passed) {
    return fmt::format("its audit cannot be compared with that of {}, which has failed", name);
  }
  diff::Demands demands{.no_more_gaps = _study.variant(name).mitigations};
  for (const OwnFlag& flag : other->second.own_flags) {
    append(demands.some_site, flag.mitigations);
    append(demands.no_fewer_sites, flag.share < 1 ? flag.mitigations : Strings());
  }
  const auto loss =
      describe_loss(other->second.programs, _examined.at(variant.name).programs, demands);
  return loss ? std::optional(fmt::format("it is less protected than {}: {}", name, *loss)) : loss;
}

BuildRecord Verifier::examine(const Evidence& all) {
  const Evidence evidence = without_other_targets(all);
  BuildRecord record;
  try {
    // Such a build is not audited, as the verdict would be on a file that may be another's.
    if (const auto reason = why_builds_are_mixed(evidence)) {
      set_status(record, reason);
    } else {
      record =
          evidence.variant.is_baseline() ? examine_baseline(evidence) : examine_variant(evidence);
    }
    if (record.status == Status::ok) {
      set_status(record, why_variables_missed(evidence));
    }
    if (record.status == Status::ok && evidence.is_watched && !evidence.variant.rebuild.empty()) {
      set_status(record, add_rebuilt_libraries(evidence, record));
    }
    if (record.status == Status::ok && !evidence.variant.as_protected_as.empty()) {
      set_status(record, why_less_protected(evidence.variant));
    }
    if (record.status == Status::ok) {
      _examined.at(evidence.variant.name).has_passed = true;
    }
  } catch (const Error& error) {
    set_status(record, fmt::format("the build cannot be audited: {}", error.what()));
  }
  record.workload = evidence.workload.name;
  record.variant = evidence.variant.name;
  record.build_seconds = evidence.build.cpu_seconds;
  record.cores = evidence.used.cores;
  return record;
}

} // namespace flagcost::verify
