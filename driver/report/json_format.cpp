#include "report/formats.hpp"
#include "report/notes.hpp"

#include <nlohmann/json.hpp>

namespace flagcost::report {
namespace {

using Json = nlohmann::ordered_json;

template <typename Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

Json json_of(const Slowdown& slowdown) {
  return {{"slowdown", slowdown.ratio},
          {"ci", or_null(slowdown.interval)},
          {"verdict", stats::name_of(slowdown.verdict)}};
}

Json json_of(const Cell& cell, const BuildSummary& build) {
  Json json{{"status", name_of(cell.status)}};
  if (cell.status == Status::ok) {
    json.update({{"value", cell.value},
                 {"se", or_null(cell.standard_error)},
                 {"n", cell.samples.size()},
                 {"samples", cell.samples},
                 {"method", cell.samples.empty() ? Json() : Json(name_of(cell.method))}});
    json.update(json_of(*cell.slowdown));
  } else {
    json["reason"] = cell.reason;
  }
  json["audit"] = or_null(build.audit);
  return json;
}

Json json_of(const Coverage& coverage) {
  Json sites = Json::array();
  for (const auto& site : coverage.unprotected) {
    sites.push_back(
        {{"function", site.function}, {"address", site.address}, {"reason", site.reason}});
    if (!site.file.empty()) {
      sites.back().update({{"file", site.file}, {"line", site.line}});
    }
  }
  return {{"verdict", coverage.verdict},
          {"protected", coverage.protected_sites},
          {"total", coverage.total_sites},
          {"note", coverage.note},
          {"unprotected", sites}};
}

Json json_of(const BuildSummary& build) {
  const BuildRecord& record = build.record;
  Json mitigations = Json::object();
  for (const auto& coverage : record.coverage) {
    mitigations[coverage.mitigation] = json_of(coverage);
  }
  return {{"programs", record.programs},
          {"sha256", record.programs_sha256},
          {"code_bytes", record.code_bytes},
          {"code_growth", or_null(build.code_growth)},
          {"peak_kib", build.peak_kib},
          {"build_cpu_seconds", record.build_seconds},
          {"unhardened_libraries", record.unhardened_libraries},
          {"mitigations", mitigations}};
}

Json json_of(const VariantRecord& variant) {
  return {{"name", variant.name},
          {"baseline", variant.baseline},
          {"compiler", variant.compiler},
          {"assembler", variant.assembler},
          {"linker", variant.linker},
          {"flags", variant.flags},
          {"link_flags", variant.link_flags},
          {"link_sources", variant.link_sources},
          {"mitigations", variant.mitigations}};
}

void add_section(Json& json, const Section& section, const std::vector<VariantRecord>& variants) {
  Json builds = Json::object();
  for (std::size_t column = 0; column < variants.size(); ++column) {
    builds[variants[column].name] = json_of(section.builds[column]);
  }
  json["workloads"].push_back({{"name", section.workload.name},
                               {"source", section.workload.source},
                               {"source_sha256", section.workload.source_sha256},
                               {"output_checked", section.workload.output_checked},
                               {"builds", builds}});
  for (const auto& row : section.rows) {
    Json cells = Json::object();
    for (std::size_t column = 0; column < variants.size(); ++column) {
      cells[variants[column].name] = json_of(row.cells[column], section.builds[column]);
    }
    json["rows"].push_back({{"workload", section.workload.name},
                            {"metric", row.metric.name},
                            {"unit", row.metric.unit},
                            {"better", row.metric.higher_is_better ? "higher" : "lower"},
                            {"cells", cells}});
  }
}

} // namespace

std::string to_json(const Table& table) {
  const StudyRecord& study = table.study;
  Json json{{"format", 1},
            {"study", study.name},
            {"label", study.label},
            {"started", study.started},
            {"finished", table.finished},
            {"command", study.command_line},
            {"precision", study.settings.precision},
            {"layouts", study.settings.layouts},
            {"seed", study.settings.seed},
            {"machine", study.machine},
            {"baseline", study.variants.front().name},
            {"variants", Json::array()},
            {"workloads", Json::array()},
            {"rows", Json::array()},
            {"geomean", Json::object()},
            {"notes", notes_on(table)}};
  for (std::size_t column = 0; column < study.variants.size(); ++column) {
    json["variants"].push_back(json_of(study.variants[column]));
    if (const auto& geomean = table.geomeans[column]) {
      Json& entry = json["geomean"][study.variants[column].name] = json_of(*geomean);
      entry["rows"] = table.geomean_rows;
    }
  }
  for (const auto& section : table.sections) {
    add_section(json, section, study.variants);
  }
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

} // namespace flagcost::report
