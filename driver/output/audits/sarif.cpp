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

// Gathers a log's results, the gravest first. GitHub keeps only 5,000 of a run, and refuses one
// with five times as many.
class SarifLog {
public:
  explicit SarifLog(Print print) : _print(std::move(print)) {}

  // GitHub ignores suppressions, and opens an alert for every result. So what is excused has none.
  void add(const Alert& alert) {
    if (!alert.excuse.empty()) {
      ++_excused;
      return;
    }
    const Json result = result_for(alert);
    ++_all_results;
    if (Strings& kept = _results[alert.level]; kept.size() < most_results) {
      kept.push_back(dumped(result));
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
           gap.excuse == Excuse::none ? "" : std::string(name_of(gap.excuse))});
    }
  }

  void add_artifact(const diff::Identity& file) {
    const Json artifact{{"location", {{"uri", uri_of(file.path)}}},
                        {"roles", {"analysisTarget"}},
                        {"hashes", {{"sha-256", file.sha256}}},
                        {"properties", {{"buildId", text_or_null(file.build_id)}}}};
    if (!file.sha256.empty() && _artifact_paths.insert(file.path).second) {
      _artifacts.push_back(dumped(artifact));
    }
  }

  void finish(const std::string& date, const Strings& errors, Strings warnings) {
    if (_all_results > most_results) {
      warnings.push_back(
          fmt::format("only the gravest {} of {} results are listed, as GitHub keeps no more",
                      most_results, _all_results));
    }
    Json notifications = Json::array();
    for (const auto& [level, texts] : {std::pair("error", errors), {"warning", warnings}}) {
      for (const std::string& text : texts) {
        notifications.push_back({{"level", level}, {"message", message_of(text)}});
      }
    }
    const Json invocation{{"executionSuccessful", errors.empty()},
                          {"startTimeUtc", date},
                          {"toolExecutionNotifications", notifications}};
    JsonStream out(_print);
    out.add_fields(
        {{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"}, {"version", "2.1.0"}});
    out.open_list("runs");
    out.open_object();
    const Json driver{{"name", "flagcost"}, {"version", program_version()}, {"rules", all_rules()}};
    out.add_fields({{"tool", {{"driver", driver}}}, {"properties", {{"excused", _excused}}}});
    out.open_list("results");
    for (const std::string& result :
         std::views::values(_results) | std::views::join | std::views::take(most_results)) {
      out.add_entry(result);
    }
    out.close();
    out.open_list("artifacts");
    std::ranges::for_each(_artifacts, std::bind_front(&JsonStream::add_entry, &out));
    out.close();
    out.add_list("invocations", Json::array({invocation}));
    out.finish();
  }

private:
  static constexpr std::size_t most_results = 5000;
  static constexpr std::size_t most_functions = 10;

  // A fingerprint stays the same when versions, addresses and lines change. Files that differ only
  // in their versions are told apart by a number.
  std::string fingerprint_of(const Alert& alert, const std::string& file) {
    const std::size_t number =
        _file_numbers[file].try_emplace(alert.path, _file_numbers[file].size() + 1).first->second;
    return fmt::format("{}:{}", sha256_of_fields({alert.mitigation, file}).substr(0, 32), number);
  }

  static Json location_at(const std::string& path, unsigned line) {
    return {{"physicalLocation",
             {{"artifactLocation", {{"uri", uri_of(path)}}},
              {"region", {{"startLine", std::max(line, 1U)}}}}}};
  }

  // GitHub matches alerts by their path and one fingerprint, so the path has no version either.
  Json result_for(const Alert& alert) {
    const std::string file =
        diff::lasting_path(alert.name.empty() ? binary::file_name_of(alert.path) : alert.name);
    const std::string fingerprint = fingerprint_of(alert, file);
    Json location = location_at(file.empty() ? "file" : file, 1);
    Json related = Json::array();
    for (const Site& site : alert.functions | std::views::take(most_functions)) {
      location["logicalLocations"].push_back(
          {{"fullyQualifiedName", site.function}, {"kind", "function"}});
      if (!site.file.empty()) {
        Json& source = related.emplace_back(location_at(site.file, site.line));
        source["id"] = related.size();
        source["message"] = message_of(printable(site.function));
      }
    }
    const std::string text = fmt::format(
        "{}: {}{}{}", alert.path, join(distinct({alert.mitigation, alert.state}), " "),
        alert.functions.empty() ? "" : ", in " + function_list(alert.functions, most_functions),
        alert.reason.empty() ? "" : ": " + alert.reason);
    return {{"ruleId", alert.mitigation.empty() ? unaudited_rule : alert.mitigation},
            {"level", name_of(alert.level)},
            {"message", message_of(printable(text))},
            {"analysisTarget", {{"uri", uri_of(alert.path)}}},
            {"locations", {location}},
            {"relatedLocations", related},
            {"partialFingerprints",
             {{"primaryLocationLineHash", fingerprint}, {"flagcost/v1", fingerprint}}}};
  }

  Print _print;
  std::map<Level, Strings, std::greater<>> _results;
  std::size_t _all_results = 0;
  std::size_t _excused = 0;
  std::map<std::string, std::map<std::string, std::size_t>> _file_numbers;
  std::set<std::string> _artifact_paths;
  Strings _artifacts;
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
    _log.finish(_batch.date, _batch.errors(), _batch.warnings());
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
    alert.level = report.request.is_strict ? Level::error : Level::warning;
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
  log.finish(report.date, report.errors, report.warnings);
}

} // namespace flagcost::output
