#include "fleet/formats/formats.hpp"
#include "fleet/formats/json.hpp"
#include "fleet/summary.hpp"
#include "support/parallel.hpp"

// The report is printed in pieces, so that no more than one file's part is ever in memory. Each
// mitigation, site and entry of a list takes one line.
namespace flagcost::fleet {
namespace {

// An object without its closing brace, so that more fields can follow.
std::string opened(const Json& object) {
  std::string text = dumped(object);
  text.pop_back();
  return text;
}

std::string one_per_line(const Strings& entries, std::size_t indent) {
  const std::string line_start = "\n" + std::string(indent, ' ');
  return entries.empty() ? "" : line_start + join(entries, "," + line_start);
}

std::string field_with_list(std::string_view name, const Json& list) {
  return fmt::format(
      ",\n\"{}\":[{}]", name,
      one_per_line(transformed(list, [](const Json& entry) { return dumped(entry); }), 2));
}

// The sites are nearly all of a report, so one object is filled again and again.
Strings site_lines(const std::vector<audit::Site>& sites) {
  Json json{{"function", ""}, {"address", 0}, {"origin", ""}, {"reason", ""}};
  return transformed(sites, [&](const audit::Site& site) {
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
    return dumped(json);
  });
}

std::string text_of(const audit::Finding& finding, bool is_summary) {
  Json json{{"verdict", name_of(finding.verdict)},
            {"protected", finding.protected_sites},
            {"total", finding.total_sites}};
  if (is_summary) {
    return dumped(json);
  }
  json.update({{"incidental", finding.incidental_sites},
               {"undecided", finding.undecided_sites},
               {"note", finding.note},
               {"evidence", finding.evidence},
               {"languages", Json::object()},
               {"outside", Json::object()}});
  for (const audit::Outside& part : finding.outside) {
    json["outside"][std::string(name_of(part.owner))] = {{"protected", part.protected_sites},
                                                         {"total", part.total_sites}};
  }
  for (const audit::ByLanguage& part : finding.languages) {
    json["languages"][std::string(name_of(part.language))] = {{"protected", part.protected_sites},
                                                              {"total", part.total_sites}};
  }
  return fmt::format(R"({},"unprotected":[{}]}})", opened(json),
                     one_per_line(site_lines(finding.unprotected), 6));
}

Json json_of(const audit::FileAudit& file) {
  return {{"path", file.path},
          {"kind", name_of(file.kind)},
          {"arch", file.architecture},
          {"sha256", file.sha256},
          {"build_id", text_or_null(file.build_id)},
          {"debug_file", text_or_null(file.debug_file)},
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
          {"notes", file.notes}};
}

Json json_of(const inventory::Closure& closure) {
  Json json{{"path", closure.path}, {"libraries", closure.libraries}, {"missing", closure.missing}};
  for (const inventory::UnmarkedFiles& files : closure.unmarked) {
    json["unmarked"][std::string(files.feature)] = files.paths;
  }
  return json;
}

Json summary_of(const std::vector<FileRow>& rows) {
  Json json{{"files", rows.size()}, {"mitigations", Json::object()}};
  for (const Spread& spread : spreads_of(rows)) {
    Json& counts = json["mitigations"][audit::mitigation_names()[spread.mitigation]];
    for (const std::string& verdict : all_names<AuditVerdict>()) {
      counts[verdict] = spread.with(from_name<AuditVerdict>(verdict));
    }
  }
  json["worst"] = transformed(worst_files(rows), [](const WeakFile& file) {
    return Json{{"path", file.row->path}, {"failures", file.row->failures}, {"lacks", file.lacks}};
  });
  return json;
}

class JsonWriter : public SurveyWriter {
public:
  JsonWriter(const Survey& survey, Print print) : SurveyWriter(survey, std::move(print)) {
    _print(opened(json_header(survey.date, survey.request.scope)) + ",\n\"files\":[");
  }

  void add(JudgedFile file) override {
    std::vector<audit::Finding>& findings = file.audit.findings;
    Strings entries(findings.size());
    const bool is_summary = _survey.request.summary;
    parallel_for(findings.size(), is_summary ? 1 : audit::audit_threads(), [&](std::size_t index) {
      if (const audit::Finding& finding = findings[index]; finding.is_for_architecture()) {
        entries[index] = fmt::format("\"{}\":{}", finding.mitigation, text_of(finding, is_summary));
      }
    });
    std::erase(entries, "");
    _print(fmt::format("{}\n  {},\"mitigations\":{{{}}}}}", _survey.rows.size() > 1 ? "," : "",
                       opened(json_of(file.audit)), one_per_line(entries, 4)));
    for (const Judgement& judgement : file.judgements) {
      _checks[judgement.requirement].push_back(
          {_survey.rows.size() - 1, judgement.passed, judgement.waivers});
    }
  }

  void finish() override {
    _print("],\n\"requirements\":[");
    std::string_view separator;
    for (const auto& [requirement, checks] : _checks) {
      for (const Check& check : checks) {
        const Json json{{"path", _survey.rows[check.row].path},
                        {"mitigation", requirement->mitigation},
                        {"percent", requirement->percent},
                        {"passed", check.passed},
                        {"waivers", transformed(check.waivers, &Waiver::reason)}};
        _print(fmt::format("{}\n  {}", std::exchange(separator, ","), dumped(json)));
      }
    }
    const Gate& gate = _survey.gate;
    const auto waivers = transformed(gate.policy().waivers, [&](const Waiver& waiver) {
      return Json{{"place", waiver.place},
                  {"state", name_of(gate.state_of(waiver))},
                  {"reason", waiver.reason},
                  {"expires", text_or_null(waiver.expires)}};
    });
    const bool has_gate = gate.is_set() || _survey.request.asks_for_gate;
    const Json verdict{{"passed", gate.failures() == 0 && _survey.errors().empty()},
                       {"checks", gate.checks()},
                       {"failures", gate.failures()},
                       {"warnings", gate.warnings()}};
    _print("]" + field_with_list("waivers", waivers) + field_with_list("errors", _survey.errors()) +
           field_with_list("skipped", json_of_skipped(_survey.gaps)) +
           field_with_list("closures", transformed(_survey.closures,
                                                   [](const auto& one) { return json_of(one); })) +
           fmt::format(",\n\"gate\":{},\n\"summary\":{}}}\n", dumped(has_gate ? verdict : Json()),
                       dumped(summary_of(_survey.rows))));
  }

private:
  struct Check {
    std::size_t row = 0;
    bool passed = false;
    std::vector<const Waiver*> waivers;
  };

  std::map<const Requirement*, std::vector<Check>> _checks; // in the order of the policy
};

} // namespace

std::unique_ptr<SurveyWriter> json_writer(const Survey& survey, const Print& print) {
  return std::make_unique<JsonWriter>(survey, print);
}

} // namespace flagcost::fleet
