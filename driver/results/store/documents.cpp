#include "results/store/documents.hpp"

#include "base/support/enum_json.hpp"
#include "results/store/migrations.hpp"

namespace flagcost {

#define STORED NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT

STORED(Tools, compiler, assembler, linker, compiler_path)
STORED(LinkSource, label, path, text)
STORED(Flags, compile, link, link_sources, rust)
STORED(AblationRole, role, parts)
STORED(Variant, name, description, recipe, baseline, tools, flags, mitigations, settings, prebuilt,
       requested, ablation, turns_off, left_out, rebuild, training, as_protected_as, patch,
       exempted)

STORED(Source, path, debian, url, git, revision, sha256, version, recipe_file, takes_submodules)
STORED(BuildSteps, script, unwatched, test, copy_to, installed_in, packages)
STORED(Server, start, ready)
STORED(RunSteps, input, setup, server, script, in_build_folder, folder, recipe_folder, cpus)
STORED(Parameter, name, values)
STORED(Slicing, per_pass, passes, passes_per_slice, plain_passes)
STORED(Metric, name, unit, better, pattern, cpu_clock, on_request, slicing, part, is_unnamed)
STORED(SuitePart, harness, script, seconds, plain_seconds)
STORED(OutputCheck, whole_stdout, pattern, files, script)
STORED(Provenance, source, source_sha256, node, node_facts)
STORED(Workload, name, description, recipe, source, build, run, parameters, metrics, check,
       provenance, note, outside_loops, family, suite, parts)

STORED(MeasureSettings, precision, max_seconds, runs, timeout_seconds, method, core, layouts, seed,
       watches_files, estimator)
STORED(Shard, number, count, workloads, plan_sha256)
STORED(TuningTrial, candidate, parts, flags, status, reason, slowdown, interval, is_gain,
       is_unclear, is_refuted)
STORED(Exemption, file, line, kind, gives_up, patch, column)
STORED(Tuning, variant, train, training, trials, not_tried, winner, has_ended, why_not_searched,
       ran_out_of_time, tuned_variant, tuned_baseline, cautions, steps, exemptions,
       has_tried_exemptions, why_no_exemptions, refuted_columns, budget, budget_on)
STORED(Study, name, label, recipe, started, program_version, command_line, cache, settings, machine,
       variants, workloads, shard, tuning, title, only_tests)

STORED(Site, function, address, file, line, reason)
STORED(Finding, mitigation, verdict, protected_sites, total_sites, note, unprotected,
       incidental_sites, undecided_sites)
STORED(LibraryVariant, workload, flags, notes, excused)
STORED(RebuiltLibrary, recipe, files, code_sha256, coverage)
STORED(TimeShare, place, share)
STORED(Failure, status, reason)
STORED(StackFrame, function, file, line)
STORED(Cause, check, text, place, source, is_approximate, stack, command)
STORED(Breakage, test, parts, cause)
STORED(UnsteadyTest, test, runs, failures, baseline_failures, cause)
STORED(Diagnostic, option, file, line, text)
STORED(TestRecord, is_done, harness, passed, not_run, failures, unsteady, stray, new_warnings,
       passes_as, extra_builds)
STORED(BuildRecord, workload, variant, status, reason, identical, method, build_seconds, code_bytes,
       programs_sha256, code_sha256, programs, unhardened_libraries, coverage, survey, notes,
       failed_on_resume, cores, inputs, rebuilt_libraries, program_coverage, time_not_rebuilt,
       own_hardening, other_libraries, core_was_taken, failed_rows, runs_for_fixed_time, tests,
       failed_runs, rust_compiler, rust_flags)

STORED(CheckDetails, flag, part, variable, bytes, unvectorised_loop)
STORED(AnnotatedLine, file, line, column, kind, detail, text, share, advice, check)
STORED(FunctionCost, name, kind, share, share_error, baseline_seconds, variant_seconds, sites)
STORED(Explanation, workload, variant, baseline, sampled, summary, baseline_seconds,
       variant_seconds, functions, unprotected, files_parsed, files_failed, notes)

#undef STORED

namespace {

template <typename Record>
Record read_document(const std::string& document, int format = result_format) {
  try {
    nlohmann::json json = nlohmann::json::parse(document);
    if constexpr (std::is_same_v<Record, Study>) {
      migrate_study(json, format);
    } else if (!json.contains("workload") || !json.contains("variant")) {
      fail("a record names no workload or no variant");
    }
    return json.get<Record>();
  } catch (const nlohmann::json::exception& error) {
    fail("{}", error.what());
  }
}

// The part of a study that must stay the same when it is resumed. Files may move, because hashes
// and the recipes' texts show whether their content has changed. Variants and workloads are keyed
// by name, so that a difference can be named.
nlohmann::json identity_of(const Study& study) {
  nlohmann::json json = nlohmann::json::parse(to_document(study));
  for (const auto* key : {"started", "program_version", "command_line", "cache", "title"}) {
    json.erase(key);
  }
  for (const auto* key : {"precision", "max_seconds", "runs", "timeout_seconds", "core",
                          "watches_files", "estimator"}) {
    json["settings"].erase(key);
  }
  json["tuning"] = {{"variant", study.tuning.variant}, {"train", study.tuning.train}};
  for (auto& variant : std::exchange(json["variants"], nlohmann::json::object())) {
    const auto name = variant["name"].get<std::string>();
    variant["tools"].erase("compiler_path");
    for (auto& source : variant["flags"]["link_sources"]) {
      source = nlohmann::json(source["label"]);
    }
    json["variants"][name] = variant;
  }
  for (std::size_t index = 0;
       auto& workload : std::exchange(json["workloads"], nlohmann::json::object())) {
    const auto name = workload["name"].get<std::string>();
    workload["output_checked"] = study.workloads[index++].check.checks_anything();
    for (const auto* key : {"source", "build", "run", "check", "suite"}) {
      workload.erase(key);
    }
    workload["provenance"].erase("node");
    json["workloads"][name] = workload;
  }
  return json;
}

void add_differences(const nlohmann::json& was, const nlohmann::json& is, const std::string& path,
                     Strings& found) {
  constexpr std::size_t longest_value = 70;
  if (was.is_object() && is.is_object()) {
    nlohmann::json both = was;
    both.update(is);
    for (const auto& item : both.items()) {
      const std::string& key = item.key();
      add_differences(was.value(key, nlohmann::json()), is.value(key, nlohmann::json()),
                      path.empty() ? key : fmt::format("{}/{}", path, key), found);
    }
  } else if (was.is_null() != is.is_null()) {
    found.push_back(fmt::format("{} is {}", path, is.is_null() ? "gone" : "new"));
  } else if (was != is) {
    const bool brief = std::max(was.dump().size(), is.dump().size()) <= longest_value;
    found.push_back(brief ? fmt::format("{} was {} and is now {}", path, was.dump(), is.dump())
                          : path + " changed");
  }
}

} // namespace

template <typename Record>
std::string to_document(const Record& record) {
  return nlohmann::json(record).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

template std::string to_document(const Study&);
template std::string to_document(const BuildRecord&);
template std::string to_document(const Explanation&);

Study read_study(const std::string& document, int format) {
  return read_document<Study>(document, format);
}

BuildRecord read_build(const std::string& document) {
  return read_document<BuildRecord>(document);
}

Explanation read_explanation(const std::string& document) {
  return read_document<Explanation>(document);
}

Strings study_differences(const Study& stored, const Study& current) {
  Strings found;
  add_differences(identity_of(stored), identity_of(current), "", found);
  return found;
}

} // namespace flagcost
