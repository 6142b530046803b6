#include "store/documents.hpp"

#include "support/error.hpp"

#include <nlohmann/json.hpp>

namespace flagcost {

// nlohmann-json finds these by argument-dependent lookup.
static void to_json(nlohmann::json& json, Status status) {
  json = name_of(status);
}
static void to_json(nlohmann::json& json, Method method) {
  json = name_of(method);
}
static void from_json(const nlohmann::json& json, Status& status) {
  from_name(json.get<std::string>(), status);
}
static void from_json(const nlohmann::json& json, Method& method) {
  from_name(json.get<std::string>(), method);
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MeasureSettings, precision, max_seconds, runs, timeout_seconds,
                                   method, layouts, seed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(VariantRecord, name, description, baseline, compiler, assembler,
                                   linker, flags, link_flags, link_sources, mitigations, settings,
                                   prebuilt, requested, recipe, compiler_path, link_texts, role,
                                   part)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MetricRecord, name, unit, higher_is_better)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WorkloadRecord, name, description, metrics, output_checked,
                                   source, source_sha256, recipe, definition, node, node_facts)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Shard, number, count, workloads, plan_sha256)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StudyRecord, name, label, recipe, started, program_version,
                                   command_line, cache, settings, machine, variants, workloads,
                                   shard)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(UnprotectedSite, function, address, file, line, reason)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Coverage, mitigation, verdict, protected_sites, total_sites,
                                   note, unprotected)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BuildRecord, workload, variant, status, reason, identical,
                                   method, build_seconds, code_bytes, programs_sha256, code_sha256,
                                   programs, unhardened_libraries, coverage, survey, notes)

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SourceSite, file, line, column, kind, detail, text, share,
                                   advice)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FunctionCost, name, kind, share, share_error, baseline_seconds,
                                   variant_seconds, sites)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Explanation, workload, variant, baseline, sampled, summary,
                                   baseline_seconds, variant_seconds, functions, unprotected,
                                   files_parsed, files_failed, notes)

namespace {

std::string document_text(const nlohmann::json& json) {
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

template <typename Record>
void read_document(const std::string& text, Record& record) {
  try {
    nlohmann::json::parse(text).get_to(record);
  } catch (const nlohmann::json::exception& error) {
    fail("{}", error.what());
  }
}

// What must stay the same, with the lists keyed by name so that a difference can be named.
nlohmann::json identity_of(const StudyRecord& study) {
  nlohmann::json json = nlohmann::json::parse(to_document(study));
  for (const auto* key : {"started", "command_line", "cache"}) {
    json.erase(key);
  }
  for (const auto* key : {"precision", "max_seconds", "runs", "timeout_seconds"}) {
    json["settings"].erase(key);
  }
  for (const auto* list : {"variants", "workloads"}) {
    nlohmann::json by_name = nlohmann::json::object();
    for (auto& item : json[list]) {
      for (const auto* place : {"definition", "compiler_path", "link_texts", "node"}) {
        item.erase(place); // these may move; other fields show whether their content changed
      }
      by_name[item["name"].get<std::string>()] = item;
    }
    json[list] = by_name;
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

std::string to_document(const StudyRecord& study) {
  return document_text(study);
}

std::string to_document(const BuildRecord& build) {
  return document_text(build);
}

std::string to_document(const Explanation& explanation) {
  return document_text(explanation);
}

void from_document(const std::string& text, Explanation& explanation) {
  read_document(text, explanation);
}

void from_document(const std::string& text, StudyRecord& study) {
  read_document(text, study);
}

void from_document(const std::string& text, BuildRecord& build) {
  read_document(text, build);
}

Strings study_differences(const StudyRecord& stored, const StudyRecord& current) {
  Strings found;
  add_differences(identity_of(stored), identity_of(current), "", found);
  return found;
}

} // namespace flagcost
