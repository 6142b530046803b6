#include "audit/diff/pairing.hpp"
#include "base/support/hash.hpp"
#include "output/audits/common_json.hpp"
#include "output/audits/formats.hpp"

// SARIF 2.1.0. A rule's id is the name of its mitigation.
namespace flagcost::output {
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
  explicit SarifLog(Print print) : _out(std::move(print)) {
    _out.add_fields(
        {{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"}, {"version", "2.1.0"}});
    _out.open_list("runs");
    _out.open_object();
    const Json driver{{"name", "flagcost"}, {"version", program_version()}, {"rules", all_rules()}};
    _out.add_fields({{"tool", {{"driver", driver}}}});
    _out.open_list("results");
  }

  // Each function with a name gets a result. The others share one, as their addresses do not last.
  void add(const Alert& alert) {
    std::vector<Site> nameless;
    for (const Site& site : alert.functions) {
      if (site.is_nameless) {
        nameless.push_back(site);
      } else {
        add_result(alert, site, " in " + site.function);
      }
    }
    if (alert.functions.empty() || !nameless.empty()) {
      add_result(alert, {}, nameless.empty() ? "" : " in " + function_list(nameless, 10));
    }
    _out.print();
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

  void add_artifact(const diff::Identity& file) {
    const Json artifact{{"location", {{"uri", uri_of(file.path)}}},
                        {"roles", {"analysisTarget"}},
                        {"hashes", {{"sha-256", file.sha256}}},
                        {"properties", {{"buildId", text_or_null(file.build_id)}}}};
    if (!file.sha256.empty() && _artifact_paths.insert(file.path).second) {
      _artifacts.push_back(artifact);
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
    _out.close();
    _out.add_list("artifacts", _artifacts);
    _out.add_list("invocations", Json::array({invocation}));
    _out.finish();
  }

private:
  // A fingerprint stays the same when versions, addresses and lines change. Files that differ only
  // in their versions are told apart by a number.
  std::string fingerprint_of(const Alert& alert, const Site& site) {
    const std::string file = diff::without_versions(alert.name);
    const std::size_t number =
        _file_numbers[file].try_emplace(alert.path, _file_numbers[file].size() + 1).first->second;
    return fmt::format(
        "{}:{}", sha256_of_fields({alert.mitigation, file, site.function}).substr(0, 32), number);
  }

  void add_result(const Alert& alert, const Site& site, const std::string& where) {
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
    _out.add_entry(dumped(result));
  }

  JsonStream _out;
  std::map<std::string, std::map<std::string, std::size_t>> _file_numbers;
  std::set<std::string> _artifact_paths;
  Json _artifacts = Json::array();
};

class SarifWriter : public BatchWriter {
public:
  using BatchWriter::BatchWriter;

  void add(JudgedFile file) override {
    for (const Alert& alert : alerts_of(file, _batch.enforcer)) {
      _log.add(alert);
    }
  }

  void finish() override {
    for (const Gap& gap : _batch.gaps) {
      _log.add_unaudited(gap, _batch.enforcer.is_set() ? Level::error : Level::warning);
    }
    for (const FileRow& row : _batch.rows) {
      _log.add_artifact(row);
    }
    _log.finish(_batch.date, _batch.errors(), _batch.enforcer.warnings());
  }

private:
  SarifLog _log{_print};
};

} // namespace

std::unique_ptr<BatchWriter> sarif_writer(const Batch& batch, const Print& print) {
  return std::make_unique<SarifWriter>(batch, print);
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
  for (const Gap& gap : report.gaps()) {
    log.add_unaudited(gap, Level::note);
  }
  for (const diff::FilePair& file : difference.files) {
    for (const auto& side : {file.after, file.before}) {
      if (side) {
        log.add_artifact(*side);
      }
    }
  }
  log.finish(report.date, report.errors, {});
}

} // namespace flagcost::output
