#include "diff/pairing.hpp"
#include "fleet/formats/formats.hpp"
#include "fleet/formats/json.hpp"
#include "support/hash.hpp"

// SARIF 2.1.0. A rule's id is the name of its mitigation.
namespace flagcost::fleet {
namespace {

constexpr std::string_view unaudited_rule = "not-audited";

std::string uri_of(std::string_view path) {
  std::string uri = path.starts_with('/') ? "file://" : "";
  path.remove_prefix(path.starts_with("./") ? 2 : 0);
  for (const char byte : path) {
    const bool is_plain = (byte >= '0' && byte <= '9') || (byte >= 'A' && byte <= 'Z') ||
                          (byte >= 'a' && byte <= 'z') || contains("/!+-._~", {&byte, 1});
    uri +=
        is_plain ? std::string(1, byte) : fmt::format("%{:02X}", static_cast<unsigned char>(byte));
  }
  return uri;
}

// In a message, square brackets would make a link and braces a placeholder.
Json message_of(std::string text) {
  for (const auto& [sign, spelling] :
       {std::pair("\\", "\\\\"), {"[", "\\["}, {"]", "\\]"}, {"{", "{{"}, {"}", "}}"}}) {
    text = replace_all(text, sign, spelling);
  }
  return {{"text", text}};
}

Json all_rules() {
  Json rules = Json::array();
  const auto add = [&](std::string_view id, std::string_view description, const std::string& help) {
    rules.push_back({{"id", id},
                     {"shortDescription", {{"text", description}}},
                     {"fullDescription", {{"text", help}}},
                     {"help", {{"text", help}}},
                     {"properties", {{"tags", {"security"}}}}});
  };
  for (const std::string& name : audit::mitigation_names()) {
    const audit::Mitigation& mitigation = audit::mitigation_named(name);
    add(name, mitigation.description,
        fmt::format("{}. Sites: {}.", mitigation.description, mitigation.sites));
  }
  add(unaudited_rule, "A file that may hold code was not audited",
      "The file looks like code or may hold some, and has no verdict.");
  return rules;
}

// Prints a log's results as they come.
class SarifLog {
public:
  explicit SarifLog(Print print) : _print(std::move(print)) {
    const Json tool{
        {"driver", {{"name", "flagcost"}, {"version", program_version()}, {"rules", all_rules()}}}};
    _print(fmt::format(
        R"({{"$schema":"https://json.schemastore.org/sarif-2.1.0.json","version":"2.1.0","runs":[{{"tool":{},"results":[)",
        dumped(tool)));
  }

  // Each function with a name gets a result. The others share one, as their addresses do not last.
  void add(const Alert& alert) {
    std::vector<audit::Site> nameless;
    for (const audit::Site& site : alert.functions) {
      if (site.is_nameless) {
        nameless.push_back(site);
      } else {
        add_result(alert, site, " in " + site.function);
      }
    }
    if (alert.functions.empty() || !nameless.empty()) {
      add_result(alert, {}, nameless.empty() ? "" : " in " + function_list(nameless, 10));
    }
  }

  void add_unaudited(const Gap& gap, Level level) {
    if (gap.is(inventory::Unaudited::Kind::skipped)) {
      add({gap.file.path,
           gap.file.name,
           "",
           level,
           "not audited",
           gap.file.reason,
           {},
           gap.waiver ? gap.waiver->reason : ""});
    }
  }

  // Call it after the last result.
  void add_artifact(const std::string& path, const std::string& sha256,
                    const std::string& build_id) {
    const Json artifact{{"location", {{"uri", uri_of(path)}}},
                        {"roles", {"analysisTarget"}},
                        {"hashes", {{"sha-256", sha256}}},
                        {"properties", {{"buildId", text_or_null(build_id)}}}};
    if (!sha256.empty() && _artifacts.insert(path).second) {
      _print((_artifacts.size() == 1 ? "],\"artifacts\":[\n" : ",\n") + dumped(artifact));
    }
  }

  void finish(const std::string& date, const Strings& errors, const Strings& warnings) {
    Json notifications = Json::array();
    for (const auto& [level, texts] : {std::pair("error", errors), {"warning", warnings}}) {
      for (const std::string& text : texts) {
        notifications.push_back({{"level", level}, {"message", message_of(text)}});
      }
    }
    const Json invocation{{"executionSuccessful", errors.empty()},
                          {"startTimeUtc", date},
                          {"toolExecutionNotifications", notifications}};
    _print(fmt::format("],\n\"invocations\":[{}]}}]}}\n", dumped(invocation)));
  }

private:
  // It outlasts new versions, addresses and lines. Files that differ only in their versions are
  // told apart by a number.
  std::string fingerprint_of(const Alert& alert, const audit::Site& site) {
    const std::string file = diff::without_versions(alert.name);
    const std::size_t number =
        _file_numbers[file].try_emplace(alert.path, _file_numbers[file].size() + 1).first->second;
    return fmt::format(
        "{}:{}", sha256_of_fields({alert.mitigation, file, site.function}).substr(0, 32), number);
  }

  void add_result(const Alert& alert, const audit::Site& site, const std::string& where) {
    const Json binary{{"uri", uri_of(alert.path)}};
    Json location{
        {"physicalLocation",
         {{"artifactLocation", site.file.empty() ? binary : Json{{"uri", uri_of(site.file)}}},
          {"region", {{"startLine", std::max(site.line, 1U)}}}}}};
    if (!site.function.empty()) {
      location["logicalLocations"] = {
          {{"fullyQualifiedName", site.function}, {"kind", "function"}}};
    }
    const std::string& reason = site.reason.empty() ? alert.reason : site.reason;
    Json result{
        {"ruleId", alert.mitigation.empty() ? unaudited_rule : alert.mitigation},
        {"level", name_of(alert.level)},
        {"message",
         message_of(printable(fmt::format(
             "{}: {}{}{}{}", alert.path, join(distinct({alert.mitigation, alert.state}), " "),
             where.empty() ? "" : ",", where, reason.empty() ? "" : ": " + reason)))},
        {"analysisTarget", binary},
        {"locations", {location}},
        {"partialFingerprints", {{"flagcost/v1", fingerprint_of(alert, site)}}}};
    if (!alert.waiver.empty()) {
      result["suppressions"] = {{{"kind", "external"}, {"justification", alert.waiver}}};
    }
    _print(std::string(std::exchange(_separator, ",\n")) + dumped(result));
  }

  Print _print;
  std::string_view _separator = "\n";
  std::map<std::string, std::map<std::string, std::size_t>> _file_numbers;
  std::set<std::string> _artifacts;
};

class SarifWriter : public SurveyWriter {
public:
  using SurveyWriter::SurveyWriter;

  void add(JudgedFile file) override {
    for (const Alert& alert : alerts_of(file, _survey.gate)) {
      _log.add(alert);
    }
  }

  void finish() override {
    for (const Gap& gap : _survey.gaps) {
      _log.add_unaudited(gap, _survey.gate.is_set() ? Level::error : Level::warning);
    }
    for (const FileRow& row : _survey.rows) {
      _log.add_artifact(row.path, row.sha256, row.build_id);
    }
    _log.finish(_survey.date, _survey.errors(), _survey.gate.warnings());
  }

private:
  SarifLog _log{_print};
};

} // namespace

std::unique_ptr<SurveyWriter> sarif_writer(const Survey& survey, const Print& print) {
  return std::make_unique<SarifWriter>(survey, print);
}

void write_sarif(const DiffReport& report, const Print& print) {
  const diff::Difference& difference = report.difference;
  SarifLog log(print);
  for (const Alert& alert : report.alerts_of(difference.regressions)) {
    log.add(alert);
  }
  for (Alert& alert : report.alerts_of(difference.doubts)) {
    alert.level = Level::warning;
    log.add(alert);
  }
  for (const inventory::Unaudited& file : difference.unaudited) {
    log.add_unaudited({file}, Level::note);
  }
  for (const diff::FilePair& file : difference.files) {
    for (const auto& side : {file.after, file.before}) {
      if (side) {
        log.add_artifact(side->path, side->sha256, side->build_id);
      }
    }
  }
  log.finish(report.date, report.errors, {});
}

} // namespace flagcost::fleet
