#include "audit/command.hpp"

#include <nlohmann/json.hpp>

namespace flagcost::audit {
namespace {

using Json = nlohmann::ordered_json;

Json json_of(const Site& site) {
  // There are thousands of these, and an initializer list would build each field twice.
  Json json = Json::object();
  json.get_ref<Json::object_t&>().reserve(6);
  json["function"] = site.function;
  json["address"] = site.address;
  json["origin"] = name_of(site.owner);
  json["reason"] = site.reason;
  if (!site.file.empty()) {
    json["file"] = site.file;
    json["line"] = site.line;
  }
  return json;
}

Json json_of(const Finding& finding) {
  Json json{{"verdict", name_of(finding.verdict)},
            {"protected", finding.protected_sites},
            {"total", finding.total_sites},
            {"incidental", finding.incidental_sites},
            {"undecided", finding.undecided_sites},
            {"note", finding.note},
            {"evidence", finding.evidence},
            {"languages", Json::object()},
            {"outside", Json::object()},
            {"unprotected", Json::array()}};
  for (const Outside& part : finding.outside) {
    json["outside"][std::string(name_of(part.owner))] = {{"protected", part.protected_sites},
                                                         {"total", part.total_sites}};
  }
  for (const ByLanguage& part : finding.languages) {
    json["languages"][std::string(name_of(part.language))] = {{"protected", part.protected_sites},
                                                              {"total", part.total_sites}};
  }
  for (const Site& site : finding.unprotected) {
    json["unprotected"].push_back(json_of(site));
  }
  return json;
}

Json json_of(const FileAudit& file) {
  Json json{{"path", file.path},
            {"kind", name_of(file.kind)},
            {"arch", file.architecture},
            {"build_id", file.build_id.empty() ? Json() : Json(file.build_id)},
            {"debug_file", file.debug_file.empty() ? Json() : Json(file.debug_file.string())},
            {"stripped", file.stripped},
            {"functions", file.functions},
            {"bytes",
             {{"total", file.code_bytes},
              {"program", file.bytes.program},
              {"plt", file.bytes.plt},
              {"startup", file.bytes.startup},
              {"runtime", file.bytes.runtime},
              {"padding", file.bytes.padding},
              {"undecoded", file.bytes.undecoded}}},
            {"needed", file.needed},
            {"notes", file.notes},
            {"mitigations", Json::object()}};
  for (const Finding& finding : file.findings) {
    if (finding.is_for_architecture) {
      json["mitigations"][finding.mitigation] = json_of(finding);
    }
  }
  return json;
}

} // namespace

std::string to_json(const Report& report) {
  Json json{{"format", 1},
            {"scope", name_of(report.scope)},
            {"files", Json::array()},
            {"requirements", Json::array()},
            {"errors", report.errors},
            {"skipped", Json::array()}};
  for (const std::string& path : report.debug_files) {
    json["skipped"].push_back(
        {{"path", path}, {"reason", "it is a debug file, which holds no code"}});
  }
  for (const FileAudit& file : report.files) {
    json["files"].push_back(json_of(file));
  }
  for (const GateResult& result : apply_gate(report.requirements, report.files)) {
    json["requirements"].push_back({{"path", result.file->path},
                                    {"mitigation", result.requirement->mitigation},
                                    {"percent", result.requirement->percent},
                                    {"passed", result.passed}});
  }
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

} // namespace flagcost::audit
