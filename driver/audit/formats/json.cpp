#include "audit/command.hpp"
#include "support/parallel.hpp"

#include <nlohmann/json.hpp>

namespace flagcost::audit {
namespace {

using Json = nlohmann::ordered_json;

std::string dumped(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

// The sites are nearly all of a report, so they are written apart from the rest, on several
// threads. Each takes one line.
std::string list_of(const std::vector<Site>& sites) {
  std::string text;
  Json json{{"function", ""}, {"address", 0}, {"origin", ""}, {"reason", ""}};
  for (const Site& site : sites) {
    json["function"].get_ref<std::string&>() = site.function;
    json["address"] = site.address;
    json["origin"].get_ref<std::string&>() = name_of(site.owner);
    json["reason"].get_ref<std::string&>() = site.reason;
    if (site.file.empty()) {
      json.erase("file");
      json.erase("line");
    } else {
      json["file"] = site.file;
      json["line"] = site.line;
    }
    text += text.empty() ? "\n            " : ",\n            ";
    text += dumped(json, -1);
  }
  return text.empty() ? text : text + "\n          ";
}

// Fills the empty lists of sites. No string can hold their key, as its quotes would be escaped.
std::string with_sites(std::string_view outline, const Report& report) {
  std::vector<const Finding*> findings;
  for (const FileAudit& file : report.files) {
    for (const Finding& finding : file.findings) {
      findings.insert(findings.end(), finding.is_for_architecture ? 1 : 0, &finding);
    }
  }
  Strings lists(findings.size());
  parallel_for(lists.size(), std::thread::hardware_concurrency(),
               [&](std::size_t index) { lists[index] = list_of(findings[index]->unprotected); });
  constexpr std::string_view key = R"("unprotected": [)";
  std::string text;
  for (const std::string& list : lists) {
    const std::size_t end = outline.find(key) + key.size();
    text.append(outline.substr(0, end)).append(list);
    outline.remove_prefix(end);
  }
  return text.append(outline);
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
  return with_sites(dumped(json, 2) + "\n", report);
}

} // namespace flagcost::audit
