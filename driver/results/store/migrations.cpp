#include "results/store/migrations.hpp"

#include "results/store/documents.hpp"

#include <nlohmann/json.hpp>

// A new field needs no migration, because a document that lacks it reads as the field's default. A
// field that moves or changes its meaning needs a new format, and one step here. The steps work on
// plain JSON, so that they stay right whatever becomes of the types in model/.
namespace flagcost {
namespace {

using Json = nlohmann::json;

Json take(Json& object, const std::string& key) {
  Json value = std::move(object.at(key));
  object.erase(key);
  return value;
}

// Moves the fields with these names out of an object, into a new one.
Json take_all(Json& object, const Strings& keys) {
  Json taken = Json::object();
  for (const auto& key : keys) {
    taken[key] = take(object, key);
  }
  return taken;
}

// Format 2 groups a variant's tools, its flags and its role in an ablation.
void variant_from_format_1(Json& variant) {
  variant["tools"] = take_all(variant, {"compiler", "assembler", "linker", "compiler_path"});

  const Json labels = take(variant, "link_sources");
  Json sources = Json::array();
  for (const Json& file : take(variant, "link_texts")) {
    sources.push_back(
        {{"label", labels.at(sources.size())}, {"path", file.at(0)}, {"text", file.at(1)}});
  }
  variant["flags"] = {{"compile", take(variant, "flags")},
                      {"link", take(variant, "link_flags")},
                      {"link_sources", sources}};

  const auto role = take(variant, "role").get<std::string>();
  const auto parts = take(variant, "part").get<std::string>();
  if (!role.empty()) {
    variant["ablation"] = {{"role", role}, {"parts", split(parts, '\n')}};
  }
}

// Format 1 holds a summary of each workload, with the full definition as JSON text inside it.
// Format 2 has one document, in which the steps of building and running are grouped.
void workload_from_format_1(Json& workload) {
  workload["provenance"] = take_all(workload, {"source", "source_sha256", "node", "node_facts"});
  workload.erase("output_checked"); // follows from `check`

  // The row that stands in for a missing shard has no definition.
  if (const auto text = take(workload, "definition").get<std::string>(); !text.empty()) {
    Json definition = Json::parse(text);
    workload.update(take_all(definition, {"source", "parameters", "check"}));
    workload["check"]["script"] = take(definition, "verify");
    workload["build"] = take_all(definition, {"test", "copy_to", "installed_in", "packages"});
    workload["build"]["script"] = take(definition, "build");
    workload["run"] = take_all(definition, {"input", "setup", "server", "recipe_folder", "cpus"});
    workload["run"].update({{"script", take(definition, "run")},
                            {"in_build_folder", take(definition, "run_in_build_folder")},
                            {"folder", take(definition, "run_folder")}});
    for (std::size_t index = 0; Json & metric : workload.at("metrics")) {
      metric.update(definition.at("metrics").at(index++));
    }
  }
  for (Json& metric : workload.at("metrics")) {
    metric["better"] = take(metric, "higher_is_better").get<bool>() ? "higher" : "lower";
  }
}

void study_from_format_1(Json& study) {
  for (Json& variant : study.at("variants")) {
    variant_from_format_1(variant);
  }
  for (Json& workload : study.at("workloads")) {
    workload_from_format_1(workload);
  }
}

// Format 3 adds tables for the gauge, and the method `slices`. The study stays as it is.
void study_from_format_2(Json& /*study*/) {}

// Format 4 adds plain runs, and has another estimator. Each workload names its family.
void study_from_format_3(Json& study) {
  study["settings"]["estimator"] = "format-3";
  for (Json& workload : study.at("workloads")) {
    workload["family"] = split(workload.at("name").get<std::string>(), ':').front();
  }
}

} // namespace

void migrate_study(Json& study, int format) {
  constexpr std::array steps{study_from_format_1, study_from_format_2, study_from_format_3};
  static_assert(steps.size() == result_format - 1, "each new format needs a step");
  if (format < 1) {
    fail("there is no format {}", format);
  }
  for (; format < result_format; ++format) {
    steps.at(static_cast<std::size_t>(format - 1))(study);
  }
}

} // namespace flagcost
