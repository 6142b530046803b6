#include "audit/policy/summary.hpp"
#include "base/support/parallel.hpp"
#include "output/audits/common_json.hpp"
#include "output/audits/formats.hpp"

#include <fmt/ranges.h>

namespace flagcost::output {
namespace {

// The sites are nearly all of a report, so one object is filled again and again.
Strings site_lines(const std::vector<Site>& sites) {
  if (sites.empty()) {
    return {};
  }
  Json json{{"function", ""}, {"address", 0}, {"origin", ""}, {"reason", ""}, {"language", ""}};
  return transformed(sites, [&](const Site& site) {
    json["function"].get_ref<std::string&>() = site.function;
    json["address"] = site.address;
    json["origin"].get_ref<std::string&>() = name_of(site.owner);
    json["reason"].get_ref<std::string&>() = site.reason;
    json["language"] = site.language == Language::unknown ? Json() : Json(name_of(site.language));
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

Json json_of_parts(const auto& parts) {
  Json json = Json::object();
  for (const auto& [part, coverage] : parts) {
    if (coverage.total_sites > 0 && name_of(part) != name_of(Language::unknown)) {
      json[std::string(name_of(part))] = json_of_counts(coverage);
    }
  }
  return json;
}

Json json_of(const JudgedFile& judged) {
  const audit::FileAudit& file = judged.audit;
  const Json bytes{{"total", file.code_bytes},
                   {"program", file.bytes.program},
                   {"plt", file.bytes.plt},
                   {"startup", file.bytes.startup},
                   {"runtime", file.bytes.runtime},
                   {"padding", file.bytes.padding},
                   {"undecoded", file.bytes.undecoded}};
  const Strings languages =
      transformed(file.languages, [](Language one) { return std::string(name_of(one)); });
  return {{"path", file.path},
          {"package", text_or_null(judged.package)},
          {"kind", name_of(file.kind)},
          {"arch", file.architecture},
          {"sha256", text_or_null(file.sha256)},
          {"build_id", text_or_null(file.build_id)},
          {"debug_file", text_or_null(file.debug_file)},
          {"stripped", file.stripped},
          {"functions", file.code_was_read ? Json(file.functions) : Json()},
          {"bytes", file.code_was_read ? bytes : Json()},
          {"languages", without(languages, {"unknown"})},
          {"toolchain_runtime", file.is_toolchain_runtime},
          {"needed", file.needed},
          {"notes", file.notes}};
}

Json json_of(const inventory::Input& input) {
  return {{"path", input.path},
          {"sha256", text_or_null(input.sha256)},
          {"tag", text_or_null(input.tag)},
          {"digest", text_or_null(input.digest)}};
}

Json json_of(const inventory::Closure& closure) {
  Json json{{"path", closure.path}, {"libraries", closure.libraries}, {"missing", closure.missing}};
  for (const inventory::UnmarkedFiles& files : closure.unmarked) {
    json["unmarked"][std::string(files.feature)] = files.paths;
  }
  return json;
}

Json summary_of(const Batch& batch) {
  Json json{{"files", batch.rows.size()}, {"mitigations", Json::object()}};
  for (const Spread& spread : spreads_of(batch)) {
    Json& counts = json["mitigations"][spread.name];
    for (const std::string& verdict : all_names<AuditVerdict>()) {
      counts[verdict] = spread.with(from_name<AuditVerdict>(verdict));
    }
  }
  json["worst"] = transformed(worst_files(batch), [](const WeakFile& file) {
    return Json{{"path", file.row->path}, {"failures", file.row->failures}, {"lacks", file.lacks}};
  });
  return json;
}

class JsonWriter : public BatchWriter {
public:
  JsonWriter(const Batch& batch, Print print) : BatchWriter(batch, std::move(print)) {
    _out.add_fields(json_header(batch.date, batch.request.scope));
    _out.open_list("files");
  }

  void add(JudgedFile file) override {
    _out.open_object();
    _out.add_fields(json_of(file));
    _out.open_object("mitigations");
    std::erase_if(file.audit.findings, std::not_fn(&Finding::is_for_architecture));
    add_findings(file.audit.findings);
    _out.close();
    _out.close();
    _out.print();
    for (const Judgement& judgement : file.judgements) {
      _checks[judgement.requirement].push_back(
          {_batch.rows.size() - 1, judgement.passed, judgement.excuse, judgement.waivers});
    }
  }

  void finish() override {
    _out.close();
    _out.open_list("requirements");
    for (const auto& [requirement, checks] : _checks) {
      for (const Check& check : checks) {
        _out.add_entry(dumped({{"path", _batch.rows[check.row].path},
                               {"mitigation", requirement->mitigation},
                               {"percent", requirement->percent},
                               {"passed", check.passed},
                               {"excuse", json_of_excuse(check.excuse)},
                               {"waivers", transformed(check.waivers, &Waiver::reason)}}));
      }
      _out.print();
    }
    _out.close();
    const Enforcer& enforcer = _batch.enforcer;
    const auto waivers = transformed(enforcer.policy().waivers, [&](const Waiver& waiver) {
      return Json{{"place", waiver.place},
                  {"state", name_of(enforcer.state_of(waiver))},
                  {"reason", waiver.reason},
                  {"expires", text_or_null(waiver.expires)}};
    });
    const bool has_gate = enforcer.is_set() || _batch.request.asks_for_gate;
    const Score& score = enforcer.score();
    Json verdict{{"passed", score.failures == 0 && _batch.errors().empty()},
                 {"checks", score.checks},
                 {"failures", score.failures},
                 {"warnings", _batch.warnings()},
                 {"can_be_tightened", _batch.slack}};
    for (const std::string& excuse : without(all_names<Excuse>(), {"none"})) {
      verdict["excused"][excuse] = score.with(from_name<Excuse>(excuse));
    }
    _out.add_list("inputs", transformed(_batch.inputs, [](auto& one) { return json_of(one); }));
    _out.add_list("waivers", waivers);
    _out.add_list("errors", _batch.errors());
    _out.add_list("skipped", json_of_skipped(_batch.gaps));
    _out.add_list("closures", transformed(_batch.closures, [](auto& one) { return json_of(one); }));
    _out.add_fields({{"gate", has_gate ? verdict : Json()}, {"summary", summary_of(_batch)}});
    _out.finish();
  }

private:
  void add_findings(const std::vector<Finding>& findings) {
    const bool is_summary = _batch.request.summary;
    std::vector<Strings> sites(findings.size());
    const bool has_many = std::ranges::any_of(
        findings, [](const Finding& one) { return one.unprotected.size() > 100; });
    parallel_for(findings.size(), has_many ? audit::audit_threads() : 1, [&](std::size_t index) {
      sites[index] = site_lines(findings[index].unprotected);
    });
    for (auto lines = sites.begin(); const Finding& finding : findings) {
      Json fields = json_of_coverage(finding);
      if (!is_summary) {
        fields["incidental"] = finding.incidental_sites;
        fields["undecided"] = finding.undecided_sites;
        fields["note"] = finding.note;
        fields["cause"] = text_or_null(finding.cause);
        fields["evidence"] = finding.evidence;
        fields["languages"] = json_of_parts(finding.languages);
        fields["outside"] = json_of_parts(finding.outside);
      }
      // Each site gets a line of its own.
      std::string text = dumped(fields);
      if (const Strings& own = *lines++; !is_summary) {
        text.insert(text.size() - 1,
                    fmt::format(R"(,"unprotected":[{}{}])", own.empty() ? "" : "\n     ",
                                fmt::join(own, ",\n     ")));
      }
      _out.add_field(finding.mitigation, text);
    }
  }

  struct Check {
    std::size_t row = 0;
    bool passed = false;
    Excuse excuse = Excuse::none;
    std::vector<const Waiver*> waivers;
  };

  std::map<const Requirement*, std::vector<Check>> _checks; // in the order of the policy
  JsonStream _out{_print};
};

} // namespace

std::unique_ptr<BatchWriter> json_writer(const Batch& batch, const Print& print) {
  return std::make_unique<JsonWriter>(batch, print);
}

} // namespace flagcost::output
